import pytest

from app.analysis.streams import lint

TORCH = "#include <torch/extension.h>\n"


@pytest.mark.parametrize(
    ("header", "statement", "rules"),
    [
        (TORCH, "auto s = at::cuda::getDefaultCUDAStream();", ["default-stream"]),
        (TORCH, "auto s = at::cuda::getCurrentCUDAStream();", []),
        (TORCH, "/* getDefaultCUDAStream() */", []),
        (TORCH, "pad<float><<<grid, block>>>(x);", ["launch-without-stream"]),
        (TORCH, "pad<<<grid, block, 0, nullptr>>>(x);", ["launch-without-stream"]),
        (TORCH, "pad<<<grid, block, 0, stream>>>(x);", []),
        ("\n", "pad<<<grid, block>>>(x);", []),
    ],
)
def test_statement_breaks_these_rules(header, statement, rules):
    hazards = lint("pad.cu", f"{header}void run() {{\n{statement}\n}}\n".encode())

    assert [(hazard.rule, hazard.line) for hazard in hazards] == [(rule, 3) for rule in rules]
