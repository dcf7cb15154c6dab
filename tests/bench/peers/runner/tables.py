"""A case's results as Markdown."""

from math import isnan

from cases import Case, Figure
from measuring import Cost, Costs
from setting import MIB


def table(head: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(head) - 1)
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *rows])


def cost_row(name: str, cost: Cost, first: Cost) -> list[str]:
    return [
        name,
        f"{cost.cpu:.3f} ({cost.cpu / first.cpu:.2f}×)",
        f"{cost.memory / MIB:.1f} ({cost.memory / first.memory:.2f}×)",
        f"{cost.wall:.3f} ({cost.wall / first.wall:.2f}×)",
        f"{cost.requests:,.0f}" if cost.requests else "",
    ]


def figure_row(figure: Figure) -> list[str]:
    if isnan(figure.value):
        return [figure.name, "lost in noise", "", ""]
    # It is judged as it is printed.
    value = round(figure.value, 2)
    if figure.limit is None:
        return [figure.name, f"{value:.2f}", "", ""]
    met = "yes" if value <= figure.limit else "**no**"
    return [figure.name, f"{value:.2f}", f"{figure.limit:g}", met]


def section(name: str, case: Case, costs: Costs) -> str:
    first = costs[case.clients[0].name]
    measured = table(
        ["Client", "CPU s", "Peak MiB", "Wall s", "Requests"],
        [cost_row(client, cost, first) for client, cost in costs.items()],
    )
    judged = table(
        ["Figure", "Measured", "At most", "Met"], [figure_row(each) for each in case.judge(costs)]
    )
    return f"## {name}: {case.title}\n\n{measured}\n{judged}\n"
