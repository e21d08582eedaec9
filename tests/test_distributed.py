"""Real schedulers and workers on 127.0.0.1."""

import os
import signal
import socket
import sys

import pytest

import steersum as ss
from steersum.cli import main
from steersum.distributed.cluster import get_local_cluster
from steersum.store import Store

dask = pytest.importorskip("dask", reason="needs the extra `dask`")
distributed = pytest.importorskip("distributed", reason="needs the extra `dask`")

DOCS = [ss.Document(str(index), f"Pump number {index} moves water.") for index in range(12)]
TIMEOUT_KEY = "distributed.comm.timeouts.connect"


@pytest.fixture(scope="module")
def client():
    """A client of the cluster that `workers=2` uses. Dask abandons a task at its first dead worker."""
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}):
        cluster = get_local_cluster("2")
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client
    get_local_cluster.cache_clear()


@pytest.fixture
def threaded_cluster():
    """A scheduler and one worker in this process, which a test can stop."""
    options = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker_spec = {"cls": distributed.Worker, "options": options | {"nthreads": 1, "memory_limit": 0}}
    scheduler_spec = {"cls": distributed.Scheduler, "options": options}
    with (
        dask.config.set({TIMEOUT_KEY: "2s"}),
        distributed.SpecCluster({0: worker_spec}, scheduler_spec) as cluster,
    ):
        yield cluster


def call_after_first_write(callback, monkeypatch):
    put_many, callbacks = Store.put_many, [callback]

    def put_then_call(self, values):
        put_many(self, values)
        while callbacks:
            callbacks.pop()()

    monkeypatch.setattr(Store, "put_many", put_then_call)


def test_local_cluster_listens_on_loopback_without_dashboard(client):
    scheduler = client.cluster.scheduler
    assert all(address.startswith("tcp://127.0.0.1:") for address in [scheduler.address, *scheduler.workers])
    assert {sock.getsockname()[0] for sock in scheduler.http_server._sockets.values()} == {"127.0.0.1"}
    assert not hasattr(scheduler, "bokeh_application")


def test_distributed_extracts_equal_local_extracts(client):
    papers = ss.load("sample:papers")
    docs = [
        ss.Document(f"{doc.id}-{n}", f"{doc.text} Copy {n} ends here.") for doc in papers for n in range(15)
    ]
    intents = [ss.Intent(sentences=2), ss.Intent(words=80)]
    for method in ("ranker", "lead"):
        expected = ss.summarize(docs, method, intents, store=None)
        assert ss.summarize(docs, method, intents, store=None, workers=2).equals(expected)


def test_workers_run_current_version_of_user_module(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    source = "import own_sizes\nlazy import math\n"
    source += "def cut(doc, intent): return doc.text[:math.floor(own_sizes.SIZE)]"
    (tmp_path / "own_remote.py").write_text(source)
    for size in (2, 4):
        (tmp_path / "own_sizes.py").write_text(f"SIZE = {size}")
        assert set(ss.summarize(DOCS, "own_remote:cut", workers=2).summary) == {"Pump"[:size]}
    # The results were stored, so no scheduler is needed.
    assert set(ss.summarize(DOCS, "own_remote:cut", workers="absent.json").summary) == {"Pump"}


def test_document_that_kills_workers_fails_alone(client):
    rows = ss.summarize(DOCS[:4], lambda doc, intent: os._exit(1) if doc.id == "2" else doc.id, workers=2)
    assert rows.summary.dropna().tolist() == ["0", "1", "3"]
    assert "worker" in rows.error[2]


def test_distributed_sweep_survives_killed_worker(client, tiny_chat, tmp_path, monkeypatch):
    intents = [ss.Intent(), ss.Intent(sentences=2, guidance=1.5)]
    settings = {"model": tiny_chat, "dtype": "float32", "max_new_tokens": 8, "seed": [1, 2]}
    settings["prompt_template"] = "{{ text }} {{ instruction }}"
    expected = ss.summarize(DOCS, "llm", intents, store=None, **settings)
    client.wait_for_workers(2)
    worker_pid = next(iter(client.run(os.getpid).values()))
    call_after_first_write(lambda: os.kill(worker_pid, signal.SIGKILL), monkeypatch)
    rows = ss.summarize(
        DOCS, "llm", intents, store=tmp_path / "store", workers=client.scheduler.address, **settings
    )
    assert worker_pid not in client.run(os.getpid).values()
    assert rows.equals(expected)


@pytest.mark.parametrize(
    ("component", "message"), [("worker", "has had no worker"), ("scheduler", "was lost")]
)
def test_lost_cluster_raises_and_keeps_finished_rows(
    component, message, threaded_cluster, tmp_path, monkeypatch
):
    server = threaded_cluster.scheduler if component == "scheduler" else threaded_cluster.workers[0]
    call_after_first_write(lambda: threaded_cluster.sync(server.close), monkeypatch)
    settings = {"method": "lead", "store": tmp_path / "store", "workers": threaded_cluster.scheduler_address}
    docs = [ss.Document(str(index), f"Pump number {index} moves water.") for index in range(600)]
    with pytest.raises(OSError, match=message):
        ss.summarize(docs, **settings)
    assert len(ss.summarize(docs[:50], **settings)) == 50  # from the store, since the cluster is gone


def test_unreachable_scheduler_exits_with_cause(tmp_path, capsys):
    with socket.socket() as closed_socket, dask.config.set({TIMEOUT_KEY: "300ms"}):
        closed_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed_socket.getsockname()[1]}"
        for workers, message in [
            (tmp_path / "absent.json", "did not appear"),
            (address, "No Dask scheduler"),
        ]:
            assert main(["summarize", "sample:papers", "--no-store", "--workers", str(workers)]) == 2
            assert message in capsys.readouterr().err


def test_invalid_workers_value_is_rejected():
    with pytest.raises(ValueError, match="workers='many'"):
        ss.summarize("One sentence is here.", store=None, workers="many")
