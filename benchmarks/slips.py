"""Print every slip in the gallery with its verdict: the second half of docs/slips.md."""

import sys
import textwrap

from bayeszoo.inference.gallery.catalogue import SECTIONS, SLIPS


def wrapped(verdict):
    lines = str(verdict).splitlines()
    return "\n".join(textwrap.fill(line, 96, subsequent_indent="    ") for line in lines)


def main():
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
