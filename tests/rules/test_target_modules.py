"""RC124."""

from tests.support import check

RULE = "missing-target-module"


def test_entry_points():
    check(RULE, """
        --- pyproject.toml
        [project]
        name = "tide"
        dependencies = ["gauge-tools"]
        [project.scripts]
        fine = "tide.cli:main"
        package = "tide:main"
        compiled = "tide._fast:main"
        other = "gauge.cli:main"
        standard = "http.server:test"
        gone = "tide.command:main"
                ^^^^^^^^^^^^
        misspelt = "tied.cli:main"
                    ^^^^^^^^
        --- src/tide/__init__.py
        --- src/tide/cli.py
        --- src/tide/_fast.pyx
    """)  # fmt: skip


def test_a_package_may_live_in_a_folder_of_another_name():
    check(RULE, """
        --- setup.cfg
        [metadata]
        name = tide
        [options]
        package_dir = tide = source
        [options.entry_points]
        console_scripts =
            tide = tide.cli:main
        --- source/cli.py
    """)  # fmt: skip


def test_config_targets_give_one_finding_for_each_module():
    found = check(RULE, """
        --- configs/a.yaml
        model:
          _target_: tide.models.net.Net
          factory: {_target_: tide.models.net.Net.build}
          exported: {_target_: tide.Net}
          aliased: {_target_: tide.nets.Net}
          outside: {_target_: torch.optim.Adam}
        label:
          target: tide.height
        data:
          target: tide.data.coast.Train
                  ^^^^^^^^^^^^^^^^^^^^^
        loss:
          _target_: tide.models.losses.huber
                    ^^^^^^^^^^^^^^^^^^^^^^^^
        --- configs/b.json
        {"target": "tide.data.coast.Validation"}
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^ again
        --- tide/__init__.py
        from .models import net as nets
        from .models.net import Net
        --- tide/models/net.py
        --- tide/data/ocean.py
    """)  # fmt: skip
    assert [finding.values["module"] for finding in found] == ["tide.data.coast", "tide.models.losses"]


def test_a_plugin_of_hydra_may_come_from_elsewhere():
    check(
        "RC124",
        """
        --- hydra_plugins/own_launcher/__init__.py
        --- conf/sweeper.yaml
        _target_: hydra_plugins.ax_sweeper.core.Sweeper
        """,
    )
