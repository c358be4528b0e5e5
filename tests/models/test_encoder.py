import numpy as np
import pytest
import torch

from affectnet.data.packing import pack
from affectnet.data.posts import Posts
from affectnet.errors import UserError
from affectnet.models.attention import packed_attention
from affectnet.models.dropout import dropout
from affectnet.models.layout import GatheredLayout, Layout
from affectnet.models.pretrained import Pretrained
from affectnet.models.transformer import PACKABLE, TransformerEncoder
from tests.encoders import write_encoder

# Longer in all than the position table, and longer than ModernBERT's window.
LENGTHS = [3, 200, 17, 1, 64, 33, 250, 9]


def packed_texts(lengths=LENGTHS, in_rows=False):
    offsets, rows = np.cumsum([0, *lengths]), np.arange(len(lengths))
    tokens = np.random.default_rng(0).integers(4, 100, offsets[-1]).astype(np.int32)
    return pack(Posts(tokens, offsets, rows, rows), rows, in_rows=in_rows)


@pytest.fixture(scope="module")
def batch():
    return packed_texts()


def backward(encoder, batch):
    encoder.zero_grad()
    vectors = encoder(batch)
    (vectors * torch.linspace(-1, 1, vectors.numel()).view_as(vectors)).sum().backward()
    return vectors, {name: parameter.grad for name, parameter in encoder.named_parameters()}


@pytest.mark.parametrize("pooling", ["cls", "mean", "last4_concat", "last4_mean"])
@pytest.mark.parametrize("family", PACKABLE)
# A rate that rounds to "drop nothing" still takes the training path of attention.
@pytest.mark.parametrize("rate", [0.0, 1e-9])
def test_packed_and_padded_outputs_and_gradients_agree(tmp_path, batch, family, pooling, rate):
    pretrained = Pretrained.find(str(write_encoder(tmp_path, family)))
    packed = TransformerEncoder(pretrained, pooling, dropout=rate)
    padded = TransformerEncoder(pretrained, pooling, dropout=0.0, packed=False)

    assert packed.packed
    expected = backward(padded, batch)
    for own in (batch, packed_texts(in_rows=True)):
        torch.testing.assert_close(backward(packed, own), expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("in_rows", [False, True])
def test_the_gradient_of_attention_with_dropout_is_its_numerical_derivative(in_rows):
    batch = packed_texts([3, 5, 2], in_rows)
    layout = (Layout if in_rows else GatheredLayout)(batch, 2, [None], torch.float64)
    states = [torch.randn(1, 2, len(batch.tokens), 3, dtype=torch.float64, requires_grad=True) for _ in range(3)]

    def attend(*states, rate=0.4):
        torch.manual_seed(0)
        return packed_attention(None, *states, None, layout=layout, scaling=0.7, dropout=rate)[0][0, batch.text < 3]

    assert torch.autograd.gradcheck(attend, states, fast_mode=True)
    assert not torch.allclose(attend(*states), attend(*states, rate=0.0))


def test_attention_drops_its_share_of_the_weights_and_keeps_their_mean():
    batch = packed_texts([400])
    layout, zeros = GatheredLayout(batch, 1, [None], torch.float32), torch.zeros(1, 1, 400, 400)
    torch.manual_seed(0)
    weights, _ = packed_attention(
        None, zeros, zeros, torch.eye(400)[None, None], None, layout=layout, scaling=1, dropout=0.2
    )

    assert (weights == 0).float().mean().item() == pytest.approx(0.2, abs=0.005)
    assert weights.max().item() == pytest.approx(1 / 400 / 0.8)


@pytest.mark.parametrize("in_rows", [False, True])
def test_one_compiled_graph_serves_every_shape_and_gives_the_plain_gradients(tmp_path, in_rows):
    pretrained = Pretrained.find(str(write_encoder(tmp_path)))
    plain, compiled = (TransformerEncoder(pretrained, "mean", dropout=1e-9) for _ in range(2))
    compiled.compile_layers()
    torch.compiler.reset()
    graphs = []

    with torch.compiler.set_stance(force_backend=lambda graph, _: graphs.append(graph) or graph):
        for lengths in (LENGTHS, [5, 9, 30, 31], [70] * 11):
            batch = packed_texts(lengths, in_rows)
            torch.testing.assert_close(backward(compiled, batch), backward(plain, batch), rtol=1e-3, atol=1e-4)
    assert len(graphs) == 1
    torch.testing.assert_close(compiled.eval()(batch), plain.eval()(batch))


@pytest.mark.parametrize("family", ["roberta", "electra"])
def test_a_vector_is_that_of_transformers_for_the_text_alone(tmp_path, batch, family):
    pretrained = Pretrained.find(str(write_encoder(tmp_path, family)))
    encoder, plain = TransformerEncoder(pretrained).eval(), pretrained.load()

    alone = [plain(input_ids=batch.tokens[batch.text == text][None])[0][0, 0] for text in range(len(LENGTHS))]
    assert encoder.packed == (family in PACKABLE)
    torch.testing.assert_close(encoder(batch), torch.stack(alone), rtol=1e-4, atol=1e-5)


def test_a_few_long_texts_do_not_pad_the_short_ones_of_an_unpacked_family(tmp_path):
    encoder, shapes = TransformerEncoder(Pretrained.find(str(write_encoder(tmp_path, "electra")))), []
    encoder.model.register_forward_pre_hook(
        lambda _, __, inputs: shapes.append(inputs["input_ids"].shape), with_kwargs=True
    )

    encoder(packed_texts([*[18, 20] * 15, 128, 120, *[19] * 10]))
    assert shapes == [(2, 128), (40, 20)]


def test_rows_come_in_few_shapes_with_bounded_filler():
    draw = np.random.default_rng(0)
    batches = [packed_texts(draw.lognormal(3, 0.5, 32).clip(3, 128).astype(int), in_rows=True) for _ in range(200)]

    assert len({batch.grid.shape for batch in batches}) <= 10
    assert all(len(batch.tokens) < 1.4 * batch.lengths.sum() for batch in batches)


def test_an_encoder_that_lacks_weights_is_refused_and_not_filled_at_random(tmp_path):
    pretrained = Pretrained.find(str(write_encoder(tmp_path)))
    weights = {key: value for key, value in pretrained.load().state_dict().items() if "layer.1." not in key}

    with pytest.raises(UserError, match="lacks 16 of its weights"):
        TransformerEncoder(pretrained, weights=weights)


def test_training_some_embedding_rows_equals_training_them_all(tmp_path, batch):
    pretrained = Pretrained.find(str(write_encoder(tmp_path)))
    some, every = (TransformerEncoder(pretrained, dropout=0.0) for _ in range(2))
    some.train_only(batch.tokens.unique())
    for encoder in (some, every):
        optimizer = torch.optim.SGD(encoder.parameters(), lr=0.01, momentum=0.9)
        for _ in range(3):
            optimizer.zero_grad()
            backward(encoder, batch)
            optimizer.step()

    assert sum(p.numel() for p in some.parameters()) < sum(p.numel() for p in every.parameters())
    torch.testing.assert_close(some.state_dict(), every.state_dict())


def test_gradient_checkpointing_replays_the_same_dropout(tmp_path, batch):
    pretrained = Pretrained.find(str(write_encoder(tmp_path)))
    plain, frugal = TransformerEncoder(pretrained), TransformerEncoder(pretrained)
    frugal.recompute_activations()
    results = []
    for encoder in (plain, frugal):
        torch.manual_seed(1)
        results.append(backward(encoder, batch))

    torch.testing.assert_close(*results)
    assert not torch.equal(plain(batch), plain(batch)), "dropout must be on in a new encoder"


def test_gradient_checkpointing_is_refused_where_transformers_lacks_it(tmp_path):
    encoder = TransformerEncoder(Pretrained.find(str(write_encoder(tmp_path))))
    encoder.model.supports_gradient_checkpointing = False  # as in MPNet and ALBERT

    with pytest.raises(UserError, match="accumulate_grad_batches"):
        encoder.recompute_activations()


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = dropout(torch.ones(999, 1001), rate)

    assert (dropped == 0).float().mean().item() == pytest.approx(rate, abs=0.002)
    assert dropped.mean().item() == pytest.approx(1, abs=0.004)
