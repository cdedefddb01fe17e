#!/usr/bin/env python3
"""Adds up the --stats of a job's shards, and fails unless each is there once and done: totals.py FILE..."""
import json
import sys
from pathlib import Path


def add_up(parts):
    first = parts[0]
    for part in parts:
        if part["status"] != "done":
            raise ValueError(f"shard {part['shard']} failed: {part['error']}")
        if (part["spec"], part["shards"]) != (first["spec"], first["shards"]):
            raise ValueError("the stats come from different jobs, or from different counts of shards")
    numbers = sorted(part["shard"] for part in parts)
    if numbers != list(range(1, first["shards"] + 1)):
        raise ValueError(f"expected each of {first['shards']} shards once, but got {numbers}")

    def counted(flow):
        """Every shard goes through all of a lookup, so one of them speaks for it."""
        return [first] if flow in first.get("repeated", ()) else parts

    def flows(side):
        return {flow: {name: sum(part[side][flow][name] for part in counted(flow)) for name in counts}
                for flow, counts in first[side].items()}

    inputs = flows("inputs")
    for flow, counts in inputs.items():
        if counts["bad"] and not counts["read"] and flow not in first.get("repeated", [flow]):
            raise ValueError(f"input '{flow}' has only bad rows, in all its shards")

    rejects = [reject | {"rows": sum(part["rejects"][index]["rows"] for part in counted(reject["map"]))}
               for index, reject in enumerate(first["rejects"])]
    return {"inputs": inputs, "rejects": rejects, "outputs": flows("outputs")}


def read(path):
    text = Path(path).read_text()
    if not text:
        raise ValueError(f"{path} is empty, so its shard was killed or is still running")
    return json.loads(text)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        print(json.dumps(add_up([read(path) for path in sys.argv[1:]]), indent=2))
    except (OSError, ValueError) as error:
        sys.exit(f"totals.py: {error}")
