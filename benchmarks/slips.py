"""Print every slip in the gallery with its verdict. The output is tests/derive/slips.md."""

import sys
import textwrap

from bayeszoo.inference.gallery.catalogue import SECTIONS, SLIPS

INTRODUCTION = """# A gallery of slips

Each slip below is a piece of right work with one thing changed. The verifier fails the slip and \
passes its twin, the same work without it. The code is in \
[inference/gallery](../../inference/gallery), and `bayeszoo run gallery` shows the slips as a page.

This command writes this page, and exits with status 1 unless every slip fails and every twin \
passes:

```sh
python benchmarks/slips.py > tests/derive/slips.md
```
"""


def wrapped(verdict):
    lines = str(verdict).splitlines()
    return "\n".join(textwrap.fill(line, 96, subsequent_indent="    ") for line in lines)


def main():
    print(INTRODUCTION)
    caught = cleared = 0
    for title, (_, slips) in SECTIONS.items():
        print(f"## {title}\n")
        for slip in slips:
            verdict = slip.wrong()
            caught += verdict.status == "fail"
            cleared += slip.right().status == "pass"
            print(f"### {slip.title}\n\n{slip.mistake}\n\n```text\n{wrapped(verdict)}\n```\n")
    print(f"## Totals\n\n{caught} of {len(SLIPS)} slips fail, and {cleared} of their twins pass.")
    return 0 if caught == cleared == len(SLIPS) else 1


if __name__ == "__main__":
    sys.exit(main())
