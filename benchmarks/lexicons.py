"""Lexicon speed from raw text: EmoLex against nrclex, and all lexicons against one.

python benchmarks/lexicons.py --data_root ~/data
"""

import argparse
import re
import statistics
import time

from nrclex import NRCLex

from affectnet.corpora.catalog import read_corpus
from affectnet.corpora.source import Source
from affectnet.errors import UserError
from affectnet.signals.catalog import load_signal, transform_all
from affectnet.signals.config import SignalConfig
from affectnet.signals.published import LEXICONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data_root", required=True)
    parser.add_argument("--corpus", default="liar")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()

    threads = read_corpus(options.corpus, Source(), options.data_root).threads
    texts = [post.text for thread in threads for post in thread.posts]
    lexicons = {}
    for kind in (*LEXICONS, "dialogue_acts"):
        try:
            lexicons[kind] = load_signal(kind, SignalConfig(), options.data_root)
        except UserError:
            print(f"{kind}: absent")
    reference, word = NRCLex(), re.compile(r"[a-z']+")

    def nrclex() -> None:
        for text in texts:
            reference.load_token_list(word.findall(text.lower()))

    jobs = {
        "nrclex": nrclex,
        "emolex": lambda: transform_all([lexicons["emolex"]], threads),
        "all": lambda: transform_all(list(lexicons.values()), threads),
    }
    seconds = {name: [] for name in jobs}
    for _ in range(options.rounds + 1):  # Interleaved and in CPU time, so that other work weighs on all alike.
        for name, job in jobs.items():
            start = time.process_time()
            job()
            seconds[name].append(time.process_time() - start)

    median = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    columns = sum(len(lexicon.columns) for lexicon in lexicons.values())
    print(f"{len(texts):,} texts of {options.corpus}; {len(lexicons)} lexicons with {columns} columns")
    for name, times in seconds.items():
        print(f"{name:>7}: {len(texts) / median[name]:>9,.0f} texts/s; first call, with set-up, {times[0]:.2f} s")
    print(f"EmoLex is {median['nrclex'] / median['emolex']:.2f}x as fast as nrclex (goal: at least 2)")
    print(f"All lexicons take {median['all'] / median['emolex']:.2f}x as long as EmoLex (goal: at most 2)")


if __name__ == "__main__":
    main()
