#!/usr/bin/env python3
"""Draw what `mappings.py --json FILE` wrote, as SVG: chart.py FILE > docs/performance.svg"""
import json
import math
import sys

from workload import HEADLINE

WIDTH, LEFT, RIGHT, TOP, ROW = 720, 130, 60, 56, 20


def main():
    with open(sys.argv[1]) as file:
        ratios = {name: result["ratio"] for name, result in json.load(file).items()}
    names = sorted(ratios, key=lambda name: (name not in HEADLINE, -ratios[name]))
    most = math.ceil(max(ratios.values()))
    unit, bottom = (WIDTH - LEFT - RIGHT) / most, TOP + ROW * len(names)

    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}" '
          'font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print('<text x="12" y="22" font-size="15" font-weight="bold">How many times faster than the faster of DuckDB '
          'and Polars</text>')
    print('<text x="12" y="40" fill="#666">CSV to CSV on two cores. The darker bars are the seven headline '
          'workloads.</text>')
    for tick in [1, *range(2, most + 1, 2)]:
        x = LEFT + tick * unit
        print(f'<path d="M{x:.0f} {TOP}V{bottom}" stroke="{"#888" if tick == 1 else "#e2e2e2"}"/>'
              f'<text x="{x:.0f}" y="{bottom + 16}" text-anchor="middle" fill="#666">{tick}x</text>')
    for row, name in enumerate(names):
        y, length = TOP + row * ROW, ratios[name] * unit
        print(f'<text x="{LEFT - 8}" y="{y + 14}" text-anchor="end">{name}</text>'
              f'<rect x="{LEFT}" y="{y + 3}" width="{length:.0f}" height="{ROW - 6}" '
              f'fill="{"#1f5fa8" if name in HEADLINE else "#8db4dd"}"/>'
              f'<text x="{LEFT + length + 5:.0f}" y="{y + 14}">{ratios[name]:.1f}x</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
