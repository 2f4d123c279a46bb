"""How many robots does a search need? Sweep, find the law, plan, and check the answer.

Run it with: python examples/team_size.py
"""

import dome

study = {
    "scenario": "search",
    "seeds": 8,
    "curve_every": 5,
    "set": {"steps": 400},
    "grid": {"swarm.robots": [2, 3, 4, 5, 7, 9, 12, 16], "search.targets": [15, 30, 50, 70]},
}

if __name__ == "__main__":
    sweep = dome.sweep(study, out="sweeps/team-size")
    law = dome.analyze(sweep, response="ospa")
    print(f"The law explains {law['test_r2']:.0%} of the OSPA of teams that it has not seen.")

    plan = dome.plan(law["model"], "ospa<2", {"targets": 40}, within=120, verify=True)
    print(f"For an OSPA under 2 m within 120 s, with 40 targets, it plans {plan['robots']} robots.")
    print(f"New simulations need {plan['verified']['fewest']}.")
