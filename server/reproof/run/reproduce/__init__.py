"""`reproduce`: installs a copy of the project in a new environment, as a stranger would."""
