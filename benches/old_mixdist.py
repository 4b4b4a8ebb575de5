"""Runs PyPI's mixdist 0.1.0 for the harness, from the folder given as the argument."""

import functools
import pickle
import sys
import time
import warnings

sys.path.insert(0, sys.argv[1])
warnings.simplefilter("ignore")


def main() -> None:
    import mixdist
    import sklearn.metrics

    names = {**vars(mixdist), "silhouette_score": sklearn.metrics.silhouette_score}
    while sys.stdin.buffer.peek(1):
        expression, frame, threads, reply = pickle.load(sys.stdin.buffer)
        names["MixedMetric"] = functools.partial(mixdist.MixedMetric, n_jobs=threads)
        if frame is not None:
            names["X"] = frame
        start = time.perf_counter()
        value = eval(expression, names)
        seconds = time.perf_counter() - start
        pickle.dump((seconds, value if reply else None), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        del value


if __name__ == "__main__":
    main()
