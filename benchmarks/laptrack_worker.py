"""Link a table's centroids with laptrack: laptrack_worker.py OBJECTS.csv REACH LINKS.csv

It runs in the peers' environment, and prints the CPU seconds that linking took.
"""

import sys
import time

import pandas as pd
from laptrack import LapTrack

if __name__ == "__main__":
    objects, reach = pd.read_csv(sys.argv[1]), float(sys.argv[2])
    frames = [rows for _, rows in objects.groupby("t")]
    limits = {"cutoff": reach**2, "splitting_cutoff": reach**2, "gap_closing_cutoff": reach**2}
    start = time.process_time()
    graph = LapTrack(**limits).predict([rows.iloc[:, 2:].to_numpy() for rows in frames])
    print(time.process_time() - start)
    links = [[frames[t]["label"].iloc[row] for t, row in sorted(edge)] for edge in graph.edges]
    pd.DataFrame(links, columns=["parent_label", "label"]).to_csv(sys.argv[3], index=False)
