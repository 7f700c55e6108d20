# Builds reproof.vsix, the VS Code extension with the server inside. Needs Python and Node 20.19 or later.
.PHONY: vsix
vsix: vscode-extension/node_modules/.package-lock.json
	node vscode-extension/scripts/package.mjs reproof.vsix

vscode-extension/node_modules/.package-lock.json: vscode-extension/package-lock.json
	cd vscode-extension && npm ci --no-audit --no-fund

# Takes the pictures in docs/images, with the code-server that `pytest -m editor` installs.
.PHONY: screenshots
screenshots: vsix
	cd vscode-extension && npm run build:tests
	VSIX=reproof.vsix CODE_SERVER_PREFIX=.tools/code-server CHROMIUM="$$(command -v chromium)" node vscode-extension/build/screenshots.js
