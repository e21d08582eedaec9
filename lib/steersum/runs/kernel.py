"""Notebook execution through papermill, in a kernel that uses the current Python interpreter."""

import logging
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec
lazy import papermill  # The import takes seconds, during which the first kernel starts.
lazy from nbclient.exceptions import DeadKernelError

_KERNEL_COMMAND = [
    *(sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"),
    "--HistoryManager.hist_file=:memory:",
]
_STARTUP_CODE = (
    "import steersum.pipeline.options; steersum.pipeline.options.set_run_options(**{run_options!r});"
    " import matplotlib.pyplot, steersum.reports.report"
)


class Kernel(KernelManager):
    """A kernel that starts on construction and preloads common imports while an earlier notebook runs.

    `run_options` are the arguments of `set_run_options` in the kernel process.
    """

    kernel_spec = KernelSpec(argv=_KERNEL_COMMAND, language="python")

    def __init__(self, run_options: dict[str, Any]) -> None:
        self._socket_directory = tempfile.TemporaryDirectory()
        ipc_options = {"transport": "ipc", "ip": f"{self._socket_directory.name}/kernel"}
        super().__init__(
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            **(ipc_options if os.name == "posix" else {}),
        )
        self._clients: list[Any] = []
        debugger_environment = {"PYDEVD_DISABLE_FILE_VALIDATION": "1"}  # suppresses a start-up warning
        startup_option = f"--IPKernelApp.exec_lines={_STARTUP_CODE.format(run_options=run_options)}"
        self.start_kernel(env=os.environ | debugger_environment, extra_arguments=[startup_option])

    def client(self, **options: Any) -> Any:
        """Create a client and track it, because papermill does not close those of an external manager."""
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def close(self, now: bool = True) -> None:
        """Stop the kernel. With `now=False`, its exit handlers run first."""
        if self.has_kernel and now:
            self.shutdown_kernel(now=True)
        elif self.has_kernel:
            # shutdown_kernel(now=False) would send an interrupt, which the kernel logs as an error.
            self.request_shutdown()
            self.finish_shutdown()
            self.cleanup_resources()
        while self._clients:
            self._clients.pop().stop_channels()
        self._socket_directory.cleanup()

    def execute_notebook(self, input_path: Path, output_path: Path, parameters: dict[str, Any]) -> None:
        """Execute `input_path` and save it as `output_path`, forwarding its standard error."""
        logging.getLogger("papermill").setLevel(logging.CRITICAL)
        try:
            papermill.execute_notebook(
                _escape_braces(input_path),
                _escape_braces(output_path),
                parameters,
                km=self,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
            )
        except papermill.PapermillExecutionError as error:
            cause = error.evalue if error.ename == "ValueError" else f"{error.ename}: {error.evalue}"
            raise ValueError(
                f"{output_path.stem}: {cause}\nThe partially executed notebook is {output_path}"
            ) from None
        except DeadKernelError:
            raise ValueError(
                f"The kernel died while executing {input_path}; the process may have run out of memory."
            ) from None
        self.close(now=False)


def _escape_braces(path: Path) -> str:
    """Escape `path` for papermill, which treats it as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")
