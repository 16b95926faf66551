from islands import run
from islands.execution import actors


def test_teams_are_about_the_square_root_of_many_hosts():
    assert [actors.team_size(hosts) for hosts in (1, 16, 17, 1000, 1024)] == [1, 1, 5, 32, 32]


def test_hosts_reached_through_a_relay_give_the_same_run(shared_ray, tmp_path, monkeypatch):
    monkeypatch.setattr(actors, "MAX_DIRECT_CALLS", 1)
    settings = ["problem=sextic", "islands.count=5", "engine.population=50", "budget.generations=25", "tracking=off"]
    inline = run(settings, cluster="inline", out=tmp_path / "inline")
    relayed = run(settings, shared_ray, "cluster.workers=2", out=tmp_path / "relayed")
    assert len(inline.migrations) == 20
    assert relayed.generations.equals(inline.generations)
    assert relayed.migrations.equals(inline.migrations)
