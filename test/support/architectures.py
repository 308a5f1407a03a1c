"""Common architectures with seeded random weights, to be exported by both of PyTorch's exporters.

Each is a function that gives a module and its inputs. The transformers have few layers.
"""

import timm
import torch
import torchvision
import transformers
from torch import nn
from torch.nn import functional

SMALL = {"hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 4}
SMALL |= {"num_hidden_layers": 2}
VOCABULARY = 1000


class Wrapper(nn.Module):
    """Makes one module of some others and a function of them and the inputs."""

    def __init__(self, function, *modules):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(modules)

    def forward(self, *inputs):
        return self.function(*self.parts, *inputs)


def image(size=224):
    return torch.randn(1, 3, size, size)


def tokens(length=48):
    return torch.randint(3, VOCABULARY, (2, length))


def padded_tokens():
    ids = tokens()
    return ids, (torch.arange(ids.shape[1]) < torch.tensor([[48], [29]])).long()


def calibrated(module, *inputs):
    """Fits the batch norms to the inputs, or else the signal would die out in a deep network."""
    for norm in module.modules():
        if isinstance(norm, nn.BatchNorm1d | nn.BatchNorm2d):
            norm.momentum = None
    with torch.no_grad():
        module.train()(*(torch.cat([x, torch.randn_like(x)]) for x in inputs))
    return module, inputs


def classifier(name, **options):
    return lambda: calibrated(timm.create_model(name, **options), image())


def decoder(config):
    def logits(model, ids, mask):
        return model(ids, attention_mask=mask, use_cache=False).logits

    config.vocab_size = VOCABULARY
    return Wrapper(logits, transformers.AutoModelForCausalLM.from_config(config)), padded_tokens()


def t5():
    def logits(model, ids, mask, answer):
        return model(ids, mask, decoder_input_ids=answer, use_cache=False).logits

    config = transformers.T5Config(vocab_size=VOCABULARY, d_model=128, d_ff=256, num_layers=1)
    model = transformers.T5ForConditionalGeneration(config)
    return Wrapper(logits, model), (*padded_tokens(), tokens(9))


def encoder(model, *inputs):
    return Wrapper(lambda own, *given: own(*given).last_hidden_state, model), inputs


def whisper():
    config = transformers.WhisperConfig(encoder_layers=2, decoder_layers=1)
    return encoder(transformers.WhisperModel(config).encoder, torch.randn(1, 80, 3000))


def wav2vec2():
    model = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**SMALL))
    return encoder(model, torch.randn(1, 16000))


def deberta():
    options = {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]}
    config = transformers.DebertaV2Config(vocab_size=VOCABULARY, **options, **SMALL)
    return encoder(transformers.DebertaV2Model(config), *padded_tokens())


def segformer():
    def masks(model, x):
        return functional.interpolate(model(x).logits, x.shape[2:], mode="bilinear")

    config = transformers.SegformerConfig(depths=[1] * 4)
    return Wrapper(masks, transformers.SegformerForSemanticSegmentation(config)), (image(),)


def yolo():
    """Split bottlenecks, a pooling pyramid, a top-down path, and boxes decoded from bins."""

    def block(inputs, outputs, kernel=3, stride=1):
        return torchvision.ops.Conv2dNormActivation(
            inputs, outputs, kernel, stride, activation_layer=nn.SiLU
        )

    def decode(y, stride):
        bins, classes = y.flatten(2).split([64, 80], 1)
        weights = bins.unflatten(1, (4, 16)).softmax(2)
        before, after = (weights * torch.arange(16.0)[:, None]).sum(2).chunk(2, 1)
        grid = torch.meshgrid(torch.arange(y.shape[2]), torch.arange(y.shape[3]), indexing="ij")
        centres = torch.stack(grid[::-1]).flatten(1) + 0.5
        return torch.cat([(centres - before) * stride, (centres + after) * stride, classes], 1)

    def detect(stem, inner, down, pyramid, fine_head, coarse_head, x):
        a, b = stem(x).chunk(2, 1)
        fine = torch.cat([a, b, b + inner(b)], 1)
        pooled = [down(fine)]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        coarse = pyramid(torch.cat(pooled, 1))
        fine = torch.cat([functional.interpolate(coarse, scale_factor=2), fine], 1)
        return torch.cat([decode(fine_head(fine), 8), decode(coarse_head(coarse), 16)], 2)

    stem = nn.Sequential(block(3, 16, 3, 2), block(16, 32, 3, 2), block(32, 64, 3, 2))
    body = [stem, block(32, 32), block(96, 64, 3, 2), block(256, 128, 1)]
    heads = [nn.Sequential(block(width, 64), nn.Conv2d(64, 144, 1)) for width in (224, 128)]
    return calibrated(Wrapper(detect, *body, *heads), image(320))


def recurrent(layer):
    def tag(embed, recur, head, ids):
        return head(recur(embed(ids))[0]).log_softmax(-1)

    recur = layer(128, 256, num_layers=2, batch_first=True, bidirectional=True)
    return Wrapper(tag, nn.Embedding(VOCABULARY, 128), recur, nn.Linear(512, 20)), (tokens(),)


def generator():
    """The layers of style transfer, super-resolution and diffusion decoders."""
    layers = [nn.ReflectionPad2d(3), nn.Conv2d(3, 32, 7), nn.InstanceNorm2d(32), nn.PReLU(32)]
    layers += [nn.Conv2d(32, 64, 4, 2, 1), nn.GroupNorm(8, 64), nn.LeakyReLU(0.2)]
    layers += [nn.ConvTranspose2d(64, 32, 4, 2, 1), nn.Mish(), nn.Conv2d(32, 12, 3, padding=1)]
    layers += [nn.PixelShuffle(2), nn.Upsample(scale_factor=1.5, mode="bicubic"), nn.Tanh()]
    return nn.Sequential(*layers), (image(96),)


ARCHITECTURES = {
    "mobilenet_v2": classifier("mobilenetv2_100"),
    "mobilenet_v3": classifier("mobilenetv3_small_100"),
    "efficientnet": classifier("tf_efficientnet_b0"),
    "convnext": classifier("convnextv2_atto", ls_init_value=1.0),
    "regnet": classifier("regnety_002", zero_init_last=False),
    "swin": classifier("swin_tiny_patch4_window7_224", depths=(2, 2), num_heads=(3, 6)),
    "shufflenet": lambda: calibrated(torchvision.models.shufflenet_v2_x0_5(), image()),
    "densenet": lambda: calibrated(torchvision.models.DenseNet(block_config=(3, 4, 5)), image()),
    "segformer": segformer,
    "yolo": yolo,
    "generator": generator,
    "gpt2": lambda: decoder(transformers.GPT2Config(n_embd=256, n_head=4, n_layer=2)),
    "llama": lambda: decoder(transformers.LlamaConfig(num_key_value_heads=2, **SMALL)),
    "t5": t5,
    "deberta": deberta,
    "whisper": whisper,
    "wav2vec2": wav2vec2,
    "lstm": lambda: recurrent(nn.LSTM),
    "gru": lambda: recurrent(nn.GRU),
}
