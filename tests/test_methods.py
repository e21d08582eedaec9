import subprocess
import sys

import steersum as ss
from steersum.methods import METHODS, Method, Summary
from steersum.settings import Settings


def test_listing_methods_imports_no_method_module():
    code = """
import sys
from steersum.methods import METHODS
assert all(entry.version >= 1 for entry in METHODS.values())
prefixes = ("torch", "steersum.extractive", "steersum.chat", "steersum.steering", "steersum.trained")
print([name for name in sys.modules if name.startswith(prefixes)])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_every_method_declares_its_settings_class():
    assert all(issubclass(entry.settings_class, Settings) for entry in METHODS.values())


class PrefixSettings(Settings):
    length: int = 4


def summarize_prefix(requests, settings: PrefixSettings):
    for index, (doc, _) in enumerate(requests):
        yield index, Summary(doc.text[: settings.length], extra={"source_length": len(doc.text)})


def test_registered_generator_receives_settings_and_adds_columns(monkeypatch):
    monkeypatch.setitem(METHODS, "prefix", Method(lambda: summarize_prefix))
    rows = ss.summarize("Pumps move water.", "prefix", length=5, store=None)
    assert (rows.summary[0], rows.source_length[0]) == ("Pumps", 17)
