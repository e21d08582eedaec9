"""`python -m steersum`."""

from steersum.cli import main

raise SystemExit(main())
