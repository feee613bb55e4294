import os
import re
import subprocess
import sys
from pathlib import Path

import gramtune

PACKAGE = Path(gramtune.__file__).parent


def test_only_three_folders_import_beam():
    importers = {
        file.relative_to(PACKAGE).parts[0]
        for file in PACKAGE.rglob("*.py")
        if re.search(r"^\s*(import|from) apache_beam", file.read_text(), re.MULTILINE)
    }
    assert importers == {"pipelines", "transforms", "runners"}


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(gramtune, name)) for name in gramtune.__all__)


def test_onnx_runtime_is_told_to_send_no_telemetry_before_it_is_imported():
    program = """
import os, sys, gramtune

def stop_at_onnx_runtime(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        os._exit(42 if os.environ.get("ORT_DISABLE_TELEMETRY") == "1" else 1)

sys.addaudithook(stop_at_onnx_runtime)
gramtune.Recognizer
"""
    environment = {name: value for name, value in os.environ.items() if "ORT_" not in name}
    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 42
