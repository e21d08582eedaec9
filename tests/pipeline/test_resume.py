import os
import subprocess
import sys

import pytest

KILL_AND_RESUME_SCRIPT = """
import os, random, signal, sqlite3, sys, time
import torch
import steersum as ss
from steersum.store import Store

torch.set_num_threads(1)
model, store_path = sys.argv[1:]
docs = [ss.Document(str(index), f"Pump number {index} moves water.") for index in range(50)]
intents = [ss.Intent(), ss.Intent(sentences=2, guidance=1.5)]

def summarize_all(store):
    return ss.summarize(docs, "llm", intents, model=model, dtype="float32", max_new_tokens=4, store=store)

expected_rows = summarize_all(None)
put_many, rng = Store.put_many, random.Random(17)

def put_and_notify(self, values):
    assert not self.get_many(values), "a stored summary was generated again"
    put_many(self, values)
    os.write(write_descriptor, b".")

Store.put_many = put_and_notify
for _ in range(20):
    read_descriptor, write_descriptor = os.pipe()
    if (child_pid := os.fork()) == 0:
        summarize_all(store_path)
        os._exit(0)
    os.close(write_descriptor)
    os.read(read_descriptor, 1)  # The child is killed after its first write.
    time.sleep(rng.uniform(0, 0.004))
    os.kill(child_pid, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1]) in (0, -signal.SIGKILL)
write_descriptor = sys.stderr.fileno()
assert len(sqlite3.connect(store_path).execute("SELECT key FROM summaries").fetchall()) >= 20
print(summarize_all(store_path).equals(expected_rows))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks, so as to import torch once for 20 runs")
def test_run_killed_twenty_times_equals_uninterrupted_run(tiny_chat, tmp_path):
    command = [sys.executable, "-c", KILL_AND_RESUME_SCRIPT, tiny_chat, str(tmp_path / "store")]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    process = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=600)
    assert process.stdout == "True\n", process.stderr
