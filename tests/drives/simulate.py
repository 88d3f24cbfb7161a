"""Simulates the drives of scenarios/drives.json, with its model and constants.

Usage: simulate.py FOLDER [SEED]"""
import json
import math
import pathlib
import random
import sys

SCENARIO = pathlib.Path(__file__).parents[2] / "scenarios" / "drives.json"
CONSTANTS = json.loads(SCENARIO.read_text())["systems"][0]["constants"]
SECONDS = 90, 60, 75, 100, 50
OUTLIER_SHARE = 0.04
# Each sensor's header, and the interval of its rows in nanoseconds.
SENSORS = {"odometry": ("t,speed,yaw_rate", 20_000_000), "compass": ("t,heading", 100_000_000),
           "gnss": ("t,east,north,hacc", 1_000_000_000)}


def stamps(interval, seconds, draw):
    """With a phase of their own, and a jitter of 1%."""
    starts = range(draw.randrange(interval), seconds * 10**9, interval)
    return [start + draw.randrange(interval // 100) for start in starts]


def write_drive(folder, seconds, epoch, draw):
    def noise(variance):
        return draw.gauss(0, math.sqrt(variance))

    events = sorted((stamp, sensor) for sensor, (_, interval) in SENSORS.items()
                    for stamp in stamps(interval, seconds, draw))
    rows = {sensor: [header] for sensor, (header, _) in SENSORS.items()} | {"rtk": ["stamp,x,y"]}
    x, y, heading, speed, yaw_rate = noise(4), noise(4), noise(0.1), 0, 0
    phase, last = draw.uniform(0, 2 * math.pi), events[0][0]
    for stamp, sensor in events:
        dt, last, t = (stamp - last) * 1e-9, stamp, stamp * 1e-9
        x += speed * math.cos(heading) * dt + noise(CONSTANTS["slip"] * dt)
        y += speed * math.sin(heading) * dt + noise(CONSTANTS["slip"] * dt)
        heading += yaw_rate * dt + noise(CONSTANTS["veer"] * dt)
        if sensor == "odometry":
            speed, yaw_rate = round(4 + 2 * math.sin(t / 7 + phase), 2), round(0.2 * math.sin(t / 5 + 2 * phase), 3)
            cells = f"{speed},{yaw_rate}"
        elif sensor == "compass":
            cells = f"{math.remainder(heading + noise(CONSTANTS['wobble']), 2 * math.pi):.4f}"
            rows["rtk"].append(f"{(epoch + stamp) // 10**9}.{(epoch + stamp) % 10**9:09},{x:.3f},{y:.3f}")
        else:
            accuracy = round(draw.uniform(0.5, 2), 1)
            east, north = (value + noise(CONSTANTS["spread"] * accuracy**2) for value in (x, y))
            if draw.random() < OUTLIER_SHARE:
                jump, bearing = draw.uniform(20, 60), draw.uniform(0, 2 * math.pi)
                east, north = east + jump * math.cos(bearing), north + jump * math.sin(bearing)
            cells = f"{east:.2f},{north:.2f},{accuracy}"
        rows[sensor].append(f"{epoch + stamp},{cells}")
    folder.mkdir(parents=True, exist_ok=True)
    for sensor, lines in rows.items():
        (folder / f"{sensor}.csv").write_text("\n".join(lines) + "\n")


def write_drives(folder, seed):
    draw = random.Random(seed)
    for day, seconds in enumerate(SECONDS):
        write_drive(folder / f"day{day + 1}", seconds, (1_715_679_000 + 86_400 * day) * 10**9, draw)


if __name__ == "__main__":
    write_drives(pathlib.Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
