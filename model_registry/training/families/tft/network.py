"""pytorch-forecasting's Temporal Fusion Transformer, fed from tensors that are built once."""

import warnings
from collections.abc import Mapping
from operator import itemgetter
from typing import Any, NamedTuple

import torch
from pytorch_forecasting import QuantileLoss, TemporalFusionTransformer
from torch import Tensor, nn

from model_registry.training.families.tft.variables import RAIN_FORECAST, Reals, Variables
from model_registry.training.guided import about_guide
from stream_ops.attributes import ATTRIBUTES, CODE_COUNTS, UNKNOWN
from stream_ops.calibration import QUANTILES
from stream_ops.sequences import FUTURE, SPANS

_WHOLE_FORECASTS = 0.8
"""Training cuts the others short, or hides them, so that the model learns to do without."""
_CLASS_WIDTH = _REAL_WIDTH = 4


class Settings(NamedTuple):
    """The rainfall paper's Table 6."""

    hidden_size: int = 16
    dropout: float = 0.1
    attention_head_size: int = 1
    learning_rate: float = 0.02
    gradient_clip_val: float = 1.0

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Settings":
        return cls(**{name: given[name] for name in cls._fields if name in given})


class Network(nn.Module):
    is_seen: Tensor

    def __init__(self, variables: Variables, knots: int, settings: Settings) -> None:
        super().__init__()
        self.variables, self.knots, self.settings = variables, knots, settings
        self.tft = _library_model(variables, settings)
        self._attribute_columns = [list(ATTRIBUTES).index(name) for name in variables.classes]
        self.register_buffer(
            "is_seen", torch.zeros(len(variables.classes), max(CODE_COUNTS)).long()
        )
        for row, codes in enumerate(variables.classes.values()):
            self.is_seen[row, codes] = 1

    def forward(
        self,
        past: Tensor,
        future: Tensor,
        context: Tensor,
        attributes: Tensor,
        guide_mm: Tensor,
        spread_mm: Tensor,
    ) -> Tensor:
        """[n, knots, 3]: p10, p50 and p90 less `base_mm`."""
        if self.training:
            future, attributes = _partly_hidden(future[:, : self.knots], attributes)
        raw = self.tft(self.batch(past, future, context, attributes))["prediction"]
        return quantiles_mm(raw, guide_mm[:, : self.knots], spread_mm[:, : self.knots])

    def __getstate__(self) -> dict[str, Any]:
        # The library keeps a class that it made at its first call, and that cannot be pickled.
        vars(self.tft).pop("_output_class", None)
        return dict(vars(self))

    def batch(
        self, past: Tensor, future: Tensor, context: Tensor, attributes: Tensor
    ) -> dict[str, Tensor]:
        """As the library's data loader would give it."""
        count, steps, device = len(past), len(SPANS), past.device
        pad = nn.functional.pad
        reals = [
            _standard(context, self.variables.context)[:, None].expand(-1, steps + self.knots, -1),
            pad(_standard(future[:, : self.knots], self.variables.future), (0, 0, steps, 0)),
            pad(_standard(past, self.variables.past), (0, 0, 0, self.knots)),
        ]
        series = torch.cat(reals, dim=2)
        codes = attributes[:, self._attribute_columns]
        codes = (codes * self.is_seen.gather(1, codes.T).T)[:, None]
        return {
            "encoder_cont": series[:, :steps],
            "decoder_cont": series[:, steps:],
            # The library reads static classes at the first step only.
            "encoder_cat": codes,
            "decoder_cat": codes[:, :0],
            "encoder_lengths": torch.full((count,), steps, device=device),
            "decoder_lengths": torch.full((count,), self.knots, device=device),
            "target_scale": torch.ones(count, 2, device=device),
        }


def quantiles_mm(raw: Tensor, guide_mm: Tensor, spread_mm: Tensor) -> Tensor:
    """From the library's three outputs."""
    below, middle, above = raw.unbind(-1)
    softplus = nn.functional.softplus
    rising = middle - softplus(below), middle, middle + softplus(above)
    return about_guide(rising, guide_mm, spread_mm)


def _library_model(variables: Variables, settings: Settings) -> Any:
    context, future, past, classes = variables
    code_counts = dict(zip(ATTRIBUTES, CODE_COUNTS, strict=True))
    with warnings.catch_warnings(action="ignore"):  # About Lightning's checkpoints; none is made.
        tft = TemporalFusionTransformer(
            hidden_size=settings.hidden_size,
            dropout=settings.dropout,
            attention_head_size=settings.attention_head_size,
            hidden_continuous_size=_REAL_WIDTH,
            max_encoder_length=len(SPANS),
            static_categoricals=list(classes),
            x_categoricals=list(classes),
            embedding_sizes={name: (code_counts[name], _CLASS_WIDTH) for name in classes},
            static_reals=context.names,
            time_varying_reals_decoder=future.names,
            time_varying_reals_encoder=past.names,
            x_reals=[*context.names, *future.names, *past.names],
            output_size=len(QUANTILES),
            loss=QuantileLoss(list(QUANTILES)),
            logging_metrics=nn.ModuleList(),
            output_transformer=itemgetter("prediction"),
        )
    with torch.no_grad():
        # The model starts as the guide, with every class alike, and learns only what it is shown.
        tft.output_layer.weight.mul_(0.1)
        tft.output_layer.bias.copy_(torch.tensor([0.5, 0, 0.5]))
        for embedding in tft.input_embeddings.values():
            embedding.weight[:] = embedding.weight[UNKNOWN].clone()
    # A variable's own network is four channels wide, and learns little if one keeps dropping out.
    for name, layer in tft.named_modules():
        if "variable_selection" in name and isinstance(layer, nn.Dropout):
            layer.p = 0.0
    for lstm in (tft.lstm_encoder, tft.lstm_decoder):
        lstm.register_forward_pre_hook(_unpacked, with_kwargs=True)
    return tft


def _unpacked(_: nn.Module, inputs: Any, __: Any) -> tuple[Any, dict[str, Any]]:
    """Every series is of full length. Told their lengths, the LSTM would take a slower path."""
    return inputs, {}


def _standard(values: Tensor, reals: Reals) -> Tensor:
    mean, deviation = values.new_tensor(reals.mean), values.new_tensor(reals.deviation)
    return (values[..., reals.columns] - mean) / deviation


def _partly_hidden(future: Tensor, attributes: Tensor) -> tuple[Tensor, Tensor]:
    (count, knots, _), device = future.shape, future.device
    is_forecast = torch.tensor([name in RAIN_FORECAST for name in FUTURE], device=device)
    is_cut = torch.rand(count, 1, 1, device=device) > _WHOLE_FORECASTS
    reach = torch.randint(-knots, knots, (count, 1, 1), device=device)
    is_beyond = torch.arange(knots, device=device)[:, None] >= reach
    # Most sites lack a few attributes, and some lack all.
    share = 1.1 * torch.rand(count, 1, device=device) ** 3
    is_unknown = torch.rand(attributes.shape, device=device) < share
    future = future.masked_fill(is_cut & is_beyond & is_forecast, 0)
    return future, attributes.masked_fill(is_unknown, UNKNOWN)
