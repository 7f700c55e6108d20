"""The Pythons that CI, tox, the docs build and images select, as RC102 and RC105 see them."""

import textwrap

from tests.support import check

PROJECT = """
--- pyproject.toml
[project]
requires-python = ">=3.10"
                   ^^^^^^ range
"""


def check_outside(fixture):
    return check("ci-python-outside-range", PROJECT + textwrap.dedent(fixture).lstrip("\n"))


def test_a_matrix_with_includes_excludes_and_objects():
    check_outside("""
        --- .github/workflows/ci.yml
        on:
          workflow_call:
            inputs: {python: {default: "3.5"}}
                                        ^^^
        jobs:
          test:
            strategy:
              matrix:
                py: ["3.9", 3.11, "3.x", "3.6"]
                      ^^^
                setup: [{python: pypy3.7}]
                                 ^^^^^^^
                unused: ["3.8"]
                exclude: [{py: "3.6"}, {py: "3.9", os: windows}]
                include:
                  - py: 3.8.18
                        ^^^^^^
            steps:
              - uses: actions/setup-python@v5
                with:
                  python-version: |
                    3.4
                    ^^^
                    ${{ inputs.python }}
              - uses: actions/setup-python@v5
                with: {python-version: "${{ matrix.py }}"}
              - uses: astral-sh/setup-uv@v5
                with: {python-version: "${{ matrix.setup.python }}"}
              - uses: actions/setup-python@v5
                with: {python-version: "${{ needs.plan.outputs.python }}"}
              - run: pip install . && pytest
        """)


def test_a_python_that_only_runs_a_tool_may_be_any():
    check_outside("""
        --- .github/workflows/ci.yml
        jobs:
          lint:
            steps:
              - {uses: actions/setup-python@v5, with: {python-version: "3.8"}}
              - run: pip install ruff && ruff check . && make lint
          hooks:
            steps:
              - {uses: actions/setup-python@v5, with: {python-version: "3.8"}}
              - uses: pre-commit/action@v3
          release:
            container: python:3.8
            steps:
              - run: pip install build twine && python -m build && twine upload dist/*
          test:
            container: python:3.8
                              ^^^
            steps:
              - run: make test
          by-command:
            strategy: {matrix: {python: ["3.9"]}}
                                          ^^^
            steps:
              - run: uv run --python ${{ matrix.python }} pytest
        """)


def test_a_job_is_judged_by_the_project_that_it_works_in():
    check_outside("""
        --- gauge/pyproject.toml
        [project]
        requires-python = ">=3.8"
        --- .github/workflows/ci.yml
        jobs:
          gauge:
            defaults: {run: {working-directory: gauge}}
            steps:
              - {uses: actions/setup-python@v5, with: {python-version: "3.8"}}
              - run: pip install .
          by-path:
            steps:
              - {uses: actions/setup-python@v5, with: {python-version: "3.8"}}
              - run: pip install ./gauge
          main:
            steps:
              - {uses: actions/setup-python@v5, with: {python-version: "3.8"}}
                                                                        ^^^
              - run: pip install .
        """)


def test_other_ci_services():
    check_outside("""
        --- .gitlab-ci.yml
        .base:
          image: python:$VERSION-slim
        test:
          extends: .base
          parallel: {matrix: [{VERSION: ["3.9", "3.12"]}]}
                                          ^^^
          script: [pytest]
        lint:
          image: python:3.8
          script: [flake8]
        --- .circleci/config.yml
        jobs:
          test:
            parameters: {python: {type: string}}
            docker: [{image: "cimg/python:<< parameters.python >>"}]
            steps: [checkout, {run: pytest}]
        workflows:
          all:
            jobs:
              - test: {matrix: {parameters: {python: ["3.8", "3.11"]}}}
                                                       ^^^
        --- azure-pipelines.yml
        strategy:
          matrix:
            old: {python.version: "3.7"}
                                   ^^^
        steps:
          - task: UsePythonVersion@0
            inputs: {versionSpec: $(python.version)}
          - script: pip install .
        --- .readthedocs.yaml
        build: {tools: {python: "3.9"}}
                                 ^^^
        """)


def test_images():
    check_outside("""
        --- Dockerfile
        ARG PYTHON=3.9
                   ^^^
        FROM python:3.8-slim AS manual
        RUN pip install ruff && ruff --version
        FROM python:${PYTHON}-slim AS base
        RUN pip install uv
        FROM base
        COPY . .
        RUN pip install .
        --- docker/bare.Dockerfile
        FROM docker.io/library/python:3.7.4
                                      ^^^^^
        --- docker/fine.Dockerfile
        FROM python:3-slim
        FROM harbour/not-python:3.8
        """)


def test_tox():
    check_outside("""
        --- tox.ini
        [tox]
        envlist =
            py{38,311}-django{3.2,4.2}, py37-lint  # py36
               ^^
            pypy39, sphinx-3.5
            ^^^^^^
        [testenv:docs]
        basepython = python3.8
                     ^^^^^^^^^
        [testenv:spelling]
        basepython = python3.8
        skip_install = true
        --- tox.toml
        env_list = ["3.8", "3.13"]
                     ^^^
        --- setup.cfg
        [tox:tox]
        envlist = py3{9-12}
                      ^^^^
        """)


def test_an_unquoted_version_is_cited_where_it_is_read_as_a_number():
    found = check(
        "unquoted-python-version",
        """
        --- .github/workflows/ci.yml
        env:
          INTERPRETER: 3.10
                       ^^^^
          GAIN: 3.10
        jobs:
          test:
            strategy:
              matrix:
                python: [3.9, 3.10, "3.10", 3.10.4, !!str 3.10]
                              ^^^^
            steps:
              - uses: actions/setup-python@v5
                with:
                  python-version: ${{ env.INTERPRETER }}
              - uses: actions/setup-python@v5
                with:
                  python-version: |
                    3.10
              - uses: actions/setup-python@v5
                with: {python-version: 3.10}
                                       ^^^^
              - run: ruff check
        --- .gitlab-ci.yml
        variables: {VERSION: 3.10}
                             ^^^^
        test: {image: "python:$VERSION", script: pytest}
        --- .pre-commit-config.yaml
        default_language_version: {python: 3.10}
                                           ^^^^
        --- compose.yaml
        services: {app: {build: {args: {PYTHON_VERSION: 3.10}}}}
                                                        ^^^^
        """,
    )
    assert {finding.edit.text for finding in found} == {'"3.10"'}


def test_micromamba_takes_its_python_among_its_packages():
    check("RC102", """
        --- pyproject.toml
        [project]
        requires-python = ">=3.10"
                           ^^^^^^ range
        --- .github/workflows/test.yml
        jobs:
          test:
            strategy:
              matrix:
                py: ["3.9", "3.12"]
                      ^^^
            steps:
              - uses: mamba-org/setup-micromamba@v2
                with:
                  create-args: >-
                    ipython=3.2
                    python=${{ matrix.py }}
              - run: pip install .
        """)  # fmt: skip
