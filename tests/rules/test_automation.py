"""RC220 to RC224 and RC230: what CI and containers fetch."""

import pytest

from tests.support import check, repository, scan

COMMIT = "0123456789abcdef0123456789abcdef01234567"
DIGEST = "sha256:" + "4b" * 32


def test_each_use_needs_a_full_commit():
    check(
        "unpinned-action",
        f"""
        --- .github/workflows/ci.yml
        jobs:
          shared:
            uses: harbour/ci/.github/workflows/test.yml@main
                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
          test:
            steps:
              - uses: harbour/fetch@{COMMIT}
              - &short {{uses: "harbour/fetch@0123456"}}
                               ^^^^^^^^^^^^^^^^^^^^^
              - *short
              - uses: harbour/bare
                      ^^^^^^^^^^^^
                with: {{uses: harbour/input@v1}}
              - uses: ./local
              - uses: docker://alpine:3.20
              - uses: harbour/waived@v1  # zizmor: ignore[unpinned-uses]
        --- .github/actions/prepare/action.yaml
        runs:
          using: composite
          steps:
            - uses: harbour/cache@v4
                    ^^^^^^^^^^^^^^^^
        """,
    )


def test_the_most_specific_zizmor_policy_decides():
    check(
        "unpinned-action",
        """
        --- .github/zizmor.yml
        rules:
          unpinned-uses:
            ignore: [old.yml, "ci.yml:9:9"]
            config:
              policies:
                Harbour/*: ref-pin
                harbour/risky/*: hash-pin
                harbour/risky/safe: any
        --- .github/workflows/ci.yml
        jobs:
          test:
            steps:
              - uses: harbour/fetch@v1
              - uses: harbour/risky@v1
                      ^^^^^^^^^^^^^^^^
              - uses: harbour/risky/safe@main
              - uses: stranger/fetch@v1
                      ^^^^^^^^^^^^^^^^^
              - run: make
              - uses: stranger/ignored@v1
        --- .github/workflows/old.yml
        jobs: {test: {steps: [{uses: stranger/fetch@v1}]}}
        """,
    )


def test_an_action_at_several_refs_is_cited_once_on_the_rarest():
    check(
        "action-at-several-refs",
        """
        --- .github/workflows/ci.yml
        jobs:
          test:
            steps:
              - uses: harbour/fetch@v4
                      ^^^^^^^^^^^^^^^^ other
              - uses: Harbour/Fetch@v3
                      ^^^^^^^^^^^^^^^^
              - uses: harbour/fetch@v4
              - uses: harbour/scan/start@v1
              - uses: harbour/scan/finish@v2
        """,
    )


def test_a_local_action_is_in_the_repository_or_checked_out():
    check(
        "missing-local-action",
        """
        --- action.yml
        runs: {using: composite, steps: [{uses: ./of-the-caller}]}
        --- .github/actions/empty/notes.txt
        --- .github/workflows/ci.yml
        jobs:
          absent:
            uses: ./.github/workflows/gone.yml
                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
          present:
            uses: ./.github/workflows/ci.yml
          test:
            steps:
              - uses: ./
              - uses: ./.github/actions/empty
                      ^^^^^^^^^^^^^^^^^^^^^^^
              - uses: ./tools/lint
                      ^^^^^^^^^^^^
              - uses: actions/checkout@v4
                with: {repository: harbour/tools, path: tools}
              - uses: ./tools/lint
              - run: git clone https://git.example.org/harbour/more
              - uses: ./more/lint
              - uses: actions/checkout@v4
                with: {path: self}
              - uses: ./self
              - uses: ./self/gone
                      ^^^^^^^^^^^
          other:
            steps:
              - uses: ./tools/lint
                      ^^^^^^^^^^^^
        """,
    )


def test_a_docker_action_needs_a_digest():
    check(
        "unpinned-docker-action",
        f"""
        --- .github/workflows/ci.yml
        jobs:
          test:
            steps:
              - uses: docker://alpine
                      ^^^^^^^^^^^^^^^
              - uses: docker://alpine:3.20@{DIGEST}
        --- action.yml
        runs: {{using: docker, image: "docker://alpine:3.20"}}
                                      ^^^^^^^^^^^^^^^^^^^^
        """,
    )


@pytest.mark.parametrize("rev", ["master", "stable", "HEAD", "develop", "feature/x2", "1.x"])
def test_a_rev_that_is_a_branch(rev):
    fixture = f"--- .pre-commit-config.yaml\nrepos:\n- repo: https://git.example.org/tidy\n  rev: '{rev}'\n"
    check("pre-commit-rev-is-branch", fixture + " " * 8 + "^" * len(rev))


@pytest.mark.parametrize("rev", ["v1.2.3", "24.1a1", "tidy-0.9", "deadbeef", COMMIT, "release/1.2.0", "''"])
def test_a_rev_that_is_not(rev):
    fixture = f"--- .pre-commit-config.yaml\nrepos:\n- repo: https://git.example.org/tidy\n  rev: {rev}\n"
    assert check("pre-commit-rev-is-branch", fixture) == []


def test_images_in_a_dockerfile():
    check(
        "floating-image",
        f"""
        --- Dockerfile
        ARG TAG=latest
                ^^^^^^
        ARG GIVEN
        FROM ubuntu:$TAG AS Base
             ^^^^^^^^^^^ use
        FROM base
        FROM python:3-slim
             ^^^^^^^^^^^^^
        FROM python:slim
             ^^^^^^^^^^^
        FROM python:3.12-slim
        FROM debian:bookworm
        FROM python:latest@{DIGEST}
        FROM python:${{GIVEN}}
        FROM harbour/own
        COPY --from=ghcr.io/astral-sh/uv:latest /uv /bin/
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^
        COPY --from=0 /a /a
        RUN <<END
        FROM text
        END
        --- build.sh
        docker build -t harbour/own:latest .
        """,
    )


def test_images_in_compose_and_ci():
    check(
        "floating-image",
        """
        --- compose.yaml
        services:
          app: {build: ., image: tidewatch}
          worker: {image: "tidewatch:latest"}
          cache: {image: redis}
                         ^^^^^
          store:
            image: postgres:16.4
          given:
            image: ${IMAGE}
        --- .github/workflows/ci.yml
        jobs:
          test:
            container: python:3
                       ^^^^^^^^
            services:
              store: {image: "postgres:latest"}
                              ^^^^^^^^^^^^^^^
        --- .gitlab-ci.yml
        image: {name: python}
                      ^^^^^^
        one: {script: make, services: [redis:7.2, mysql]}
                                                  ^^^^^
        two: {script: make, image: $CI_REGISTRY_IMAGE}
        --- .circleci/config.yml
        jobs:
          test:
            docker: [{image: cimg/base}]
                             ^^^^^^^^^
            machine: {image: ubuntu-2204}
        --- azure-pipelines.yml
        resources:
          containers: [{container: linux, image: ubuntu}]
                                                 ^^^^^^
        jobs: [{job: test, container: linux, steps: []}]
        """,
    )


def test_an_artifact_needs_digests():
    fixture = f"""
        --- Dockerfile
        FROM python:3.12.7 AS one
             ^^^^^^^^^^^^^
        FROM one
        FROM python@{DIGEST}
        """
    (finding,) = check("floating-image", fixture, profile="artifact")
    assert finding.variant == "digest"


def test_an_image_that_zizmor_is_told_to_accept():
    check(
        "floating-image",
        """
        --- .github/workflows/ci.yml
        jobs:
          test:
            container: debian:latest # zizmor: ignore[unpinned-images]
            services:
              cache:
                image: redis:latest
                       ^^^^^^^^^^^^
        """,
    )


def test_an_image_in_many_files_is_one_finding_and_the_projects_own_is_info(tmp_path):
    compose = "services:\n  cache: {image: redis}\n  web: {image: 'example.org/harbour/tides:latest'}\n"
    files = {f"compose.{number}.yml": compose for number in range(11)} | {"README.md": "# Tides\n"}
    found = scan(repository(tmp_path, files), select=("RC230",)).findings
    assert [(each.severity, each.at.line, len(each.related)) for each in found] == [("warning", 2, 10), ("info", 3, 10)]
