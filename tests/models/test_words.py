import gzip

import numpy as np
import pytest
import torch

from affectnet.data.packing import pack
from affectnet.data.posts import Posts
from affectnet.errors import UserError
from affectnet.models.config import EncoderSpec
from affectnet.models.vectors import read_vectors
from affectnet.models.words import WordEncoder

SHAPES = [
    ("lstm", "last"),
    ("lstm", "attention"),
    ("bilstm", "last"),
    ("bilstm", "mean"),
    ("cnn", None),
    ("mean", None),
]


def texts(*lengths):
    offsets, rows = np.cumsum([0, *lengths]), np.arange(len(lengths))
    return Posts(np.random.default_rng(0).integers(0, 50, offsets[-1]).astype(np.int32), offsets, rows, rows)


@pytest.mark.parametrize(("architecture", "pooling"), SHAPES)
def test_a_texts_vector_does_not_depend_on_its_neighbours(architecture, pooling):
    encoder = WordEncoder(EncoderSpec.of(architecture, pooling, 7), torch.randn(50, 5))
    posts, rows = texts(1, 9, 2, 30), np.arange(4)

    together = encoder(pack(posts, rows))

    assert together.shape == (4, encoder.size)
    torch.testing.assert_close(together, torch.cat([encoder(pack(posts, rows[[row]])) for row in rows]))


def test_a_bilstm_reads_the_text_from_both_ends():
    table, posts = torch.randn(50, 5), texts(6)
    encoder = WordEncoder(EncoderSpec.of("bilstm", None, 7), table)
    forwards, backwards = encoder.model["readers"]
    vectors = table[posts.tokens]

    expected = torch.cat([forwards(vectors)[0][-1], backwards(vectors.flip(0))[0][-1]])
    torch.testing.assert_close(encoder(pack(posts, np.arange(1)))[0], expected)


def binary(end):
    return b"2 2\n" + b"".join(
        w + b" " + np.float32(v).tobytes() + end for w, v in [(b"a", [1, 2]), ("é".encode(), [3, 4])]
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", "a 1 2\né 3.0 4e0\n".encode()),
        ("word2vec.vec", "2 2\r\na 1 2 \r\né 3 4 \r\n".encode()),
        ("word2vec.bin", binary(b"\n")),
        ("word2vec.bin.gz", gzip.compress(binary(b""), mtime=0)),
    ],
)
def test_vector_files_read_alike(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    words, table = read_vectors(tmp_path / name)

    assert (words, table.tolist()) == (["[UNK]", "a", "é"], [[0, 0], [1, 2], [3, 4]])


@pytest.mark.parametrize(("name", "content"), [("x.txt", b"text,label\n"), ("x.txt", b""), ("x.bin", binary(b"")[:-2])])
def test_another_file_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(UserError, match="not a GloVe or word2vec file"):
        read_vectors(tmp_path / name)
