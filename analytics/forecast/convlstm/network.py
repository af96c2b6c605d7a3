"""The paper's layers, with the defaults that Keras had in 2020. Tensors are (month, batch, channel, row, column)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class SameConvolution(nn.Conv2d):
    """Keeps the size of its input. An even kernel gets its extra padding at the far end, as in Keras."""

    def __init__(self, inputs: int, outputs: int, kernel: tuple[int, int], bias: bool = True) -> None:
        super().__init__(inputs, outputs, kernel, bias=bias)
        rows, columns = kernel
        self.margins = ((columns - 1) // 2, columns // 2, (rows - 1) // 2, rows // 2)
        self.taper: Tensor
        self.register_buffer("taper", torch.ones(kernel))
        nn.init.xavier_uniform_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def start_local(self) -> None:
        """Begin as a map from each cell to itself, and learn a neighbour more slowly the farther it is."""
        outputs, inputs = self.weight.shape[:2]
        centre = nn.init.xavier_uniform_(torch.empty(outputs, inputs), gain=1.5)
        with torch.no_grad():
            self.weight.zero_()
            self.weight[:, :, self.margins[2], self.margins[0]] = centre
        rows, columns = (torch.arange(size) - (size - 1) // 2 for size in self.kernel_size)
        self.taper = 1 / (1 + 8 * (rows[:, None] ** 2 + columns**2))

    def forward(self, input: Tensor) -> Tensor:
        padded = functional.pad(input, self.margins).contiguous(memory_format=torch.channels_last)
        return functional.conv2d(padded, self.weight * self.taper, self.bias)


def each_month(layer: nn.Module, sequence: Tensor) -> Tensor:
    output: Tensor = layer(sequence.flatten(0, 1))
    return output.unflatten(0, sequence.shape[:2])  # type: ignore[no-any-return,no-untyped-call]


def hard_sigmoid(values: Tensor) -> Tensor:
    return functional.hardtanh(0.2 * values + 0.5, 0, 1)


class ConvLstm(nn.Module):
    """One layer. With two directions, the backward one's channels follow the forward one's."""

    def __init__(
        self, inputs: int, filters: int, kernel: int, directions: int = 1, is_linear: bool = False
    ) -> None:
        super().__init__()
        self.activation = nn.Identity() if is_linear else nn.Tanh()
        # The input's part of the gates needs no state, so all months and directions share one convolution.
        self.from_input = SameConvolution(inputs, directions * 4 * filters, (kernel, kernel))
        self.from_state = nn.ModuleList(
            SameConvolution(filters, 4 * filters, (kernel, kernel), bias=False) for _ in range(directions)
        )
        for name, parameter in self.named_parameters():
            if name.startswith("from_state"):
                nn.init.orthogonal_(parameter)
            elif name.endswith("bias"):
                nn.init.ones_(parameter.view(directions, 4, filters)[:, 1])  # the forget gate starts open

    def forward(self, sequence: Tensor) -> Tensor:
        drives = each_month(self.from_input, sequence).chunk(len(self.from_state), dim=2)
        outputs = []
        for direction, (drive, recurrence) in enumerate(zip(drives, self.from_state, strict=True)):
            order = -1 if direction else 1
            outputs.append(torch.stack(self._run(drive.unbind()[::order], recurrence)[::order]))
        return torch.cat(outputs, dim=2)

    def hold_candidate_bias(self) -> None:
        bias = self.from_input.bias
        assert bias is not None
        is_free = torch.ones_like(bias)
        is_free.view(len(self.from_state), 4, -1)[:, 2] = 0
        bias.register_hook(lambda gradient: gradient * is_free.to(gradient))  # type: ignore[no-untyped-call]

    def _run(self, drives: tuple[Tensor, ...], recurrence: nn.Module) -> list[Tensor]:
        states: list[Tensor] = []
        memory = drives[0].new_zeros(())
        for drive in drives:
            gates = drive + recurrence(states[-1]) if states else drive
            admit, keep, candidate, emit = gates.chunk(4, dim=1)
            memory = hard_sigmoid(keep) * memory + hard_sigmoid(admit) * self.activation(candidate)
            states.append(hard_sigmoid(emit) * self.activation(memory))
        return states


class Network(nn.Module):
    def __init__(self, channels: int, steps: int = 7, dropout: float = 0.2, attends: bool = False) -> None:
        super().__init__()
        self.normalise = nn.BatchNorm2d(channels, eps=0.001, momentum=0.01)
        # The paper's 1x1x14 kernel runs along latitude, not over its 14 channels.
        self.attention = SameConvolution(channels, channels, (14, 1)) if attends else None
        self.mix = SameConvolution(channels, 20, (14, 1))
        self.recurrent = nn.Sequential(
            nn.Dropout(dropout),
            ConvLstm(20, 10, kernel=10, directions=2),
            nn.Dropout(dropout),
            ConvLstm(20, 5, kernel=5, directions=2),
            nn.Dropout(dropout),
            ConvLstm(10, steps, kernel=5, is_linear=True),
        )

    def forward(self, window: Tensor) -> Tensor:
        """One (batch, step, row, column) forecast from a window of months."""
        values = each_month(self.normalise, window)
        if self.attention is not None:
            values = values * self.attention_weights(values)
        sequence: Tensor = self.recurrent(each_month(self.mix, values).tanh())
        return sequence[-1]

    def attention_weights(self, normalised: Tensor) -> Tensor:
        assert self.attention is not None
        return each_month(self.attention, normalised).softmax(dim=2)

    def prepare_for_crops(self) -> None:
        """Hold at zero the biases that would give a peaceful cell a state.

        Peace then looks the same as the padding, so what is learnt on small crops holds on the whole raster.
        """
        self.normalise.bias.requires_grad_(False)
        for module in self.modules():
            if isinstance(module, SameConvolution):
                module.start_local()
            if isinstance(module, ConvLstm):
                module.hold_candidate_bias()
        assert self.mix.bias is not None
        self.mix.bias.requires_grad_(False)

    def keras_parameter_count(self) -> int:
        """Keras also counts the running mean and variance."""
        return sum(parameter.numel() for parameter in self.parameters()) + 2 * self.normalise.num_features
