import numpy as np
import pytest
import torch

from affectnet.data.packing import pack
from affectnet.data.posts import Posts
from affectnet.errors import UserError
from affectnet.models.dropout import dropout
from affectnet.models.pretrained import Pretrained
from affectnet.models.transformer import PACKABLE, TransformerEncoder
from tests.encoders import write_encoder

# Longer in all than the position table, and longer than ModernBERT's window.
LENGTHS = [3, 200, 17, 1, 64, 33, 250, 9]


@pytest.fixture(scope="module")
def batch():
    offsets, rows = np.cumsum([0, *LENGTHS]), np.arange(len(LENGTHS))
    tokens = np.random.default_rng(0).integers(4, 100, offsets[-1]).astype(np.int32)
    return pack(Posts(tokens, offsets, rows, rows), rows)


def backward(encoder, batch):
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
    torch.testing.assert_close(backward(packed, batch), backward(padded, batch), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("family", ["roberta", "electra"])
def test_a_vector_is_that_of_transformers_for_the_text_alone(tmp_path, batch, family):
    pretrained = Pretrained.find(str(write_encoder(tmp_path, family)))
    encoder, plain = TransformerEncoder(pretrained).eval(), pretrained.load()

    alone = [plain(input_ids=batch.tokens[batch.text == text][None])[0][0, 0] for text in range(len(LENGTHS))]
    assert encoder.packed == (family in PACKABLE)
    torch.testing.assert_close(encoder(batch), torch.stack(alone), rtol=1e-4, atol=1e-5)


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
    frugal.model.gradient_checkpointing_enable({"use_reentrant": False})
    results = []
    for encoder in (plain, frugal):
        torch.manual_seed(1)
        results.append(backward(encoder, batch))

    torch.testing.assert_close(*results)
    assert not torch.equal(plain(batch), plain(batch)), "dropout must be on in a new encoder"


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropped = dropout(torch.ones(999, 1001), rate)

    assert (dropped == 0).float().mean().item() == pytest.approx(rate, abs=0.002)
    assert dropped.mean().item() == pytest.approx(1, abs=0.004)
