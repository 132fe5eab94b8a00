import ipaddress

import psutil

from tests.batch.helpers import read_output
from tests.support import start_python, wait_for, wait_for_exit


def test_ray_stays_on_loopback_and_survives_a_killed_worker(predict, inputs, model, tmp_path):
    inputs.jsonl.write_text(inputs.jsonl.read_text() * 40)  # more than one task
    options = ["--probabilities", "--author-labels"]
    files = ["-i", inputs.jsonl, "-o", tmp_path / "ray.jsonl", "--model", model]
    driver = start_python(
        "predict.py", *files, *options, "--engine", "ray", env={"RAY_ADDRESS": ""}
    )

    def list_descendants():
        return psutil.Process(driver.pid).children(recursive=True)

    def list_busy_workers():
        try:
            return [child for child in list_descendants() if "MapBatches" in str(child.cmdline())]
        except psutil.NoSuchProcess:
            return []

    try:
        worker = wait_for(list_busy_workers, driver)[0]
        raylet = worker.parent()
        worker.kill()
        pids = {driver.pid, *(child.pid for child in list_descendants())}
        addresses = [
            connection.laddr.ip.removeprefix("::ffff:")
            for connection in psutil.net_connections()
            if connection.status == "LISTEN" and connection.pid in pids
        ]
        assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
    finally:
        result = wait_for_exit(driver)
    assert result.returncode == 0, result.stderr
    assert {ipaddress.ip_address(address).is_loopback for address in addresses} == {True}
    predict(inputs.jsonl, tmp_path / "local.jsonl", *options, "--device", "cpu")
    assert read_output(tmp_path / "ray.jsonl") == read_output(tmp_path / "local.jsonl")
