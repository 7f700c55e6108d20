"""RC130 to RC132: paths that commands need."""

import pytest

from tests.support import check, notebook, repository, scan

RULES = ("RC130", "RC131", "RC132")
PROJECT = {
    "pyproject.toml": '[project]\nname = "tidewatch"\n',
    "fit.py": "",
    "tour.ipynb": notebook("1"),
    "tidewatch/__init__.py": "",
    "tidewatch/cli.py": "",
    "server/serve.py": "",
    "server/requirements.txt": "",
    "configs/spring.yaml": "",
    "tests/test_fit.py": "",
}
URL = "https://git.example.org/harbour"


def absent(root, files):
    report = scan(repository(root, PROJECT | files), select=RULES)
    return [f"{finding.code} {finding.values['path']}" for finding in report.findings]


def readme(commands, language="bash"):
    return {"README.md": f"# tidewatch\n\n```{language}\n{commands}\n```\n"}


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        ("pip install -U -r dev.txt", "RC130 dev.txt"),
        ("pip install -Ur dev.txt", "RC130 dev.txt"),
        ("pip3 install --requirement=dev.txt", "RC130 dev.txt"),
        ("py -3.11 -m pip install -rdev.txt", "RC130 dev.txt"),
        ("pip install . -c constraints.txt", "RC130 constraints.txt"),
        ("uv pip sync locked.txt", "RC130 locked.txt"),
        ("uv pip compile base.in -o base.txt\nuv pip sync base.txt", "RC130 base.in"),
        ("conda env create -f env.yml", "RC130 env.yml"),
        ("conda env create", "RC130 environment.yml"),
        ("mamba env update -n tide --file env.yml", "RC130 env.yml"),
        ("conda create -n tide --file spec.txt", "RC130 spec.txt"),
        ("python -m venv .venv && source .venv/bin/activate && pip install -r dev.txt", "RC130 dev.txt"),
        (f"git clone {URL}/tidewatch.git\ncd tidewatch\npip install -r dev.txt", "RC130 dev.txt"),
        (f"git clone --depth 1 {URL}/tidewatch work && cd work/server\npython gone.py", "RC131 server/gone.py"),
        (f"git clone {URL}/other\ncd other\npython theirs.py\ncd ..\npython gone.py", "RC131 gone.py"),
        ("cd server\npython fit.py", "RC131 server/fit.py"),
        ("cd server && cd ..\npython serve.py", "RC131 serve.py"),
        ("(cd server && python serve.py)\npython serve.py", "RC131 serve.py"),
        ("CUDA_VISIBLE_DEVICES=0 python -u \\\n  gone.py --days 3", "RC131 gone.py"),
        ("$ python gone.py\npython output.py", "RC131 gone.py"),
        ("(tide) user@host:~/work$ python gone.py", "RC131 gone.py"),
        ("uv run --with rich gone.py", "RC131 gone.py"),
        ("uv run gone.py", "RC131 gone.py"),
        ("poetry run python gone.py", "RC131 gone.py"),
        ("conda run -n tide python gone.py", "RC131 gone.py"),
        ("sudo nohup python gone.py > log.txt 2>&1 &", "RC131 gone.py"),
        ("torchrun --nproc_per_node 8 gone.py", "RC131 gone.py"),
        ("python -m torch.distributed.launch --nproc_per_node=2 gone.py", "RC131 gone.py"),
        ("mpirun -np 4 python gone.py", "RC131 gone.py"),
        ("streamlit run gone.py", "RC131 gone.py"),
        ("jupyter notebook gone.ipynb", "RC131 gone.ipynb"),
        ("bash scripts/gone.sh", "RC131 scripts/gone.sh"),
        ("./gone.sh", "RC131 gone.sh"),
        ("if true; then python gone.py; fi", "RC131 gone.py"),
        ('bash -c "python gone.py"', "RC131 gone.py"),
        ("python gone.py --data <your data> # it takes a while", "RC131 gone.py"),
        ("python Fit.py", "RC131 Fit.py"),
        ("python -m tidewatch.gone", "RC131 tidewatch/gone.py"),
        ("python -m pytest -k slow tests/test_gone.py::test_it", "RC131 tests/test_gone.py"),
        ("python fit.py --config configs/neap.yaml", "RC131 configs/neap.yaml"),
        ("python fit.py --cfg=neap.yaml", "RC131 neap.yaml"),
        ("python fit.py configs/neap.py", "RC131 configs/neap.py"),
        ("tidewatch --config configs/neap.yaml", "RC131 configs/neap.yaml"),
        ("docker build -f docker/Dockerfile .", "RC131 docker/Dockerfile"),
        ("cd gone\npip install -r dev.txt\npython run.py", "RC132 gone"),
        (f"git clone {URL}/tidewatch\ncd tidewatch/gone", "RC132 gone"),
        ("pip install -e ./plugins/gauge", "RC132 plugins/gauge"),
        ('pip install -e "gauge[fast]"', "RC132 gauge"),
        ("make -C manual html", "RC132 manual"),
        ("python fit.py || true\ncd gone || exit", "RC132 gone"),
    ],
)
def test_what_is_absent_is_reported(commands, expected, tmp_path):
    assert absent(tmp_path, readme(commands)) == [expected]


@pytest.mark.parametrize(
    "commands",
    [
        "python <script>.py\npython path/to/train.py\npython your_script.py\npython my_model.py\npython script.py",
        "python $SCRIPT\npython ${NAME}.py\npython {name}.py\npython train_*.py\npython SCRIPT.py\npython [name].py",
        "cd <repo>\npython gone.py",
        "cd /path/to/tidewatch\ncd ~/work\ncd ../elsewhere\npython gone.py",
        "cd tidewatch-main\npython fit.py",
        f"git clone {URL}/other.git\ncd other\npip install -r requirements.txt\npython setup.py install",
        f"git clone {URL}/other.git\npip install -e other\npython other/run.py",
        "git clone <url>\ncd the-clone",
        f"wget {URL}/gauges.tar.gz\ntar xzf gauges.tar.gz\ncd gauges-1.0\npython prepare.py",
        "unzip gauges.zip -d inputs\ncd inputs/raw",
        "mkdir -p out/plots && cd out/plots\npython ../../fit.py",
        "pip freeze > frozen.txt\npip install -r frozen.txt",
        "uv export --format requirements-txt -o frozen.txt\npip install -r frozen.txt",
        f"curl -LO {URL}/setup-tools.sh\nbash setup-tools.sh",
        f"curl -sSL {URL}/install.sh | sh",
        "cp configs/spring.yaml mine.yaml\npython fit.py --config mine.yaml",
        "cat > quick.py <<END\npython inside.py\nEND\npython quick.py",
        "python fit.py --output fitted.json\npython fit.py --config fitted.json",
        "python fit.py\ncd results",
        "python fit.py --config spring.yaml",
        "tidewatch --config settings.yaml",
        "cd server\npython serve.py\ncd configs",
        "python server\\serve.py",
        "python -m tidewatch.cli\npython -m http.server\npython -c 'import gone' gone.py",
        f"pip install -r {URL}/requirements.txt",
        "poetry new demo\ncd demo\npython main.py",
        "# python gone.py\necho python gone.py",
        "bash Miniconda3-latest-Linux-x86_64.sh",
        "docker run -it tidewatch bash\npython inside.py",
        "git checkout paper\npython gone.py",
        "jupyter nbconvert --to script tour.ipynb\npython tour.py",
        "jupytext --to notebook fit.py\njupyter notebook fit.ipynb",
        "cmake -S . -B native\ncd native",
        "meson setup native\ncd native",
        "django-admin startproject site .\n./manage.py migrate",
        "pipreqs .\npip install -r requirements.txt",
        "pip install -r gpu.txt || true",
    ],
)
def test_what_may_be_there_is_not(commands, tmp_path):
    assert absent(tmp_path, readme(commands)) == []


@pytest.mark.parametrize(
    "page",
    [
        "Save this as `quick.py`:\n\n```python\nprint(1)\n```\n\n## Run\n\n```\npython quick.py\n```",
        "```python\nimport tidewatch\n```\n\nThen run `python main.py`.",
        "Create a file named `mine.yaml`, and run `python fit.py --config mine.yaml`.",
        "Run `python serve.py` from the directory `server/`.",
        "```\n# dev.in\npytest\n```\n\nThen:\n\n```sh\npip-compile dev.in\n```",
        f"Download [this]({URL}/other/blob/main/unpack.sh), and run it:\n\n```sh\nsh unpack.sh\n```",
        "Start so:\n\n    django-admin startproject site .\n    ./manage.py migrate",
        "```\naws s3 cp s3://tides/prepare.py .\npython prepare.py\n```",
        "In your project, run `pip install -r requirements.txt`.",
        "Go to the `server` folder:\n\n```\npython serve.py\n```",
        "```\ncd server\n```\n\nThen:\n\n```\npython serve.py\n```\n\nAnd from the top:\n\n```\npython fit.py\n```",
        "## Changelog\n\n### 0.2\n\n- `python old.py` is gone.",
        "Do not run `python setup.py install`.",
        "Download the archive and unzip it.\n\n```\ncd gauges\n```",
        f"Get [the script]({URL}/fetch.sh), then run `bash fetch.sh`.",
        "Clone [this repo](https://github.com/harbour/gauges) and run\n\n```\npython download.py\n```",
        "<!--\n```\npython gone.py\n```\n-->",
        "```yaml\nrun: python gone.py\n```",
    ],
)
def test_the_prose_can_explain_a_path(page, tmp_path):
    assert absent(tmp_path, {"README.md": f"# tidewatch\n\n{page}\n"}) == []


def test_commands_are_found_in_every_kind_of_block():
    check(
        "missing-script",
        """
        --- readme.md
        Run `python é😀.py` or <code>make</code>.
                    ^^^^^

            python indented.py
                   ^^^^^^^^^^^

        1. In a list:
           ```python
           python mislabelled.py --days 3
                  ^^^^^^^^^^^^^^
           ```

        === "pip"

            ```console
            $ python "in tab.py"
                      ^^^^^^^^^
            ```

        <pre>
        python html.py
               ^^^^^^^
        </pre>
        --- README.txt
        To run it:
          python plain.py
                 ^^^^^^^^
        --- docs/usage.rst
        Run ``python inline.py``, or::
                     ^^^^^^^^^

          python literal.py
                 ^^^^^^^^^^
        --- docs/changelog.md
        Run `python history.py`.
        """,
    )


def test_a_nested_readme_is_read_from_its_folder_or_the_root(tmp_path):
    page = "```\npython serve.py\npython server/serve.py\npython fit.py\npython gone.py\n```\n"
    assert absent(tmp_path, {"server/README.md": page}) == ["RC131 server/gone.py"]


def test_a_published_manual_speaks_of_the_readers_files(tmp_path):
    files = {
        "mkdocs.yml": "",
        "docs/usage.md": "```\npython train.py\npytest tests/test_app.py\npython server/gone.py\n```\n",
        "docs/install.md": "```\npip install -r dev.txt\n```\n",
    }
    assert absent(tmp_path, files) == ["RC130 dev.txt", "RC131 server/gone.py"]


def test_an_ignored_file_is_not_in_the_repository(tmp_path):
    files = readme("pip install -r dev.txt\npython fit.py --config local.yaml")
    files |= {".gitignore": "dev.txt\nlocal.yaml\n", "dev.txt": ""}
    (finding,) = scan(repository(tmp_path, PROJECT | files), select=RULES).findings
    assert finding.message == "This command reads dev.txt, which is on this disk but ignored by git."


@pytest.mark.parametrize(
    ("commands", "replacement"),
    [
        ("python serve.py", "server/serve.py"),
        ("python Fit.py", "fit.py"),
        ("cd server\npython fit.py", "../fit.py"),
        ("python fit.py --config configs/spring.yml", "configs/spring.yaml"),
        ("cd server\npip install -r requirements-dev.txt", "requirements.txt"),
        ("cd servers", "server"),
        ("python unrelated.py", None),
    ],
)
def test_one_likely_match_is_offered(commands, replacement, tmp_path):
    (finding,) = scan(repository(tmp_path, PROJECT | readme(commands)), select=RULES).findings
    assert (finding.edit and finding.edit.text) == replacement
    assert finding.variant == (replacement and "match")


def test_scripts_and_notebooks_may_run_from_any_folder(tmp_path):
    files = {
        "jobs/run.sh": "python serve.py\nif [ -f extra.txt ]; then\n  pip install -r extra.txt\nfi\npython gone.py\n",
        "tour.ipynb": notebook("%%writefile made.py\nprint(1)", "%pip install -r dev.txt\n!python made.py"),
        "tour2.ipynb": notebook("%%bash\ncd server\npython serve.py", "!cd server\n%run lost.py"),
    }
    assert absent(tmp_path, files) == ["RC130 dev.txt", "RC131 jobs/gone.py", "RC131 lost.py"]


def test_ci_steps_start_afresh_in_their_working_directory():
    check(
        "missing-requirements-file",
        """
        --- server/requirements.txt
        --- .github/workflows/ci.yml
        jobs:
          test:
            steps:
              - run: cd server && pip install -r requirements.txt
              - run: pip install -r requirements.txt
                                    ^^^^^^^^^^^^^^^^
              - run: pip install -r requirements.txt
                working-directory: server
              - run: if [ -f dev.txt ]; then pip install -r dev.txt; fi
              - run: pip install -r ${{ matrix.list }}.txt
          other:
            defaults: {run: {working-directory: theirs}}
            steps:
              - uses: actions/checkout@v4
                with: {repository: harbour/other, path: theirs}
              - run: pip install -r requirements.txt
        --- .readthedocs.yaml
        python:
          install:
            - requirements: docs/requirements.txt
                            ^^^^^^^^^^^^^^^^^^^^^
        """,
    )


def test_a_dockerfile_is_judged_on_what_it_copies():
    check(
        "missing-requirements-file",
        """
        --- server/requirements.txt
        --- Dockerfile
        FROM python:3.12 AS one
        WORKDIR /app
        COPY requirements.txt .
             ^^^^^^^^^^^^^^^^
        RUN pip install -r requirements.txt
        FROM python:3.12
        RUN pip install -r /opt/of-the-base-image.txt
        COPY server /srv
        WORKDIR /srv
        RUN pip install -r requirements.txt \\
            # and the tools
            -r /srv/dev.txt
               ^^^^^^^^^^^^
        """,
    )


def test_a_command_for_a_repository_that_the_sentence_says_to_clone(tmp_path):
    page = "# Data\n\nClone [the loader](https://github.com/harbour/loader) and run `python3 fetch.py tides`.\n"
    assert scan(repository(tmp_path, {"README.md": page, "a.py": ""}), select=("RC131",)).findings == ()


def test_a_script_that_many_files_miss_is_one_finding(tmp_path):
    files = {f"run_{number}.sh": "python evaluate.py\n" for number in range(11)}
    found = scan(repository(tmp_path, files | {"a.py": ""}), select=("RC131",)).findings
    assert [(finding.at.path, len(finding.related)) for finding in found] == [("run_0.sh", 10)]


@pytest.mark.parametrize(
    "files",
    [
        {"README.md": "# Tides\n\n```sh\n# src/\npython manage.py\n```\n", "src/manage.py": ""},
        {"start.sh": ". parse_options.sh\n", "a.py": ""},
        {"copied/.github/workflows/a.yml": "jobs:\n  a:\n    steps:\n      - run: python absent.py\n"},
        {"start.sh": "source lib/conda/etc/profile.d/conda.sh\n", "a.py": ""},
    ],
)
def test_a_script_that_is_found_elsewhere(files, tmp_path):
    assert scan(repository(tmp_path, files), select=("RC131",)).findings == ()


@pytest.mark.parametrize(("page", "fires"), [("installation.md", True), ("secure-installs.md", False)])
def test_only_a_manuals_own_install_page_is_for_clones(page, fires, tmp_path):
    files = {"mkdocs.yml": "site_name: a\n", f"docs/{page}": "```sh\npip install -r requirements.txt\n```\n"}
    assert bool(scan(repository(tmp_path, files), select=("RC130",)).findings) == fires


def test_a_file_that_the_projects_code_writes_may_be_run_afterwards(tmp_path):
    files = {
        "README.md": "```sh\nbash jobs.sh\npython plan.py\nbash jobs.sh\nbash named.sh\n```\n",
        "plan.py": 'open("jobs.sh", "w").write("true")\nNEXT = "named.sh"\n',
        "tour.ipynb": notebook('open("worker.py", "w").write("pass")', "!python worker.py", "!python gone.py"),
    }
    found = scan(repository(tmp_path, files), select=("RC131",)).findings
    assert [(each.at.path, each.at.cell.number if each.at.cell else each.at.line) for each in found] == [
        ("README.md", 2),
        ("README.md", 5),
        ("tour.ipynb", 3),
    ]


def test_what_a_makefile_writes_may_be_needed_after_make(tmp_path):
    makefile = "pins.txt:\n\tpip freeze > $@\nall:\n\tpip-compile -o dev.txt\n\tpip install -r gone.txt\n"
    files = readme("make\npip install -r pins.txt -r dev.txt -r gone.txt") | {"Makefile": makefile}
    assert absent(tmp_path, files) == ["RC130 gone.txt"]


def test_what_tox_installs_must_be_there(tmp_path):
    tox = """\
[testenv]
deps =
    -r{toxinidir}/server/requirements.txt
    old: -c pins.txt
    -r{envtmpdir}/made.txt
    -r requirements/{envname}.txt
extras =
    plot
    docs: manual
    {env:EXTRAS:}
"""
    files = {"tox.ini": tox, "pyproject.toml": '[project]\nname = "tide"\noptional-dependencies.plot = []\n'}
    found = scan(repository(tmp_path, PROJECT | files), select=("RC130", "RC134")).findings
    assert sorted((each.code, *each.at[1:3]) for each in found) == [("RC130", 4, 13), ("RC134", 9, 11)]
