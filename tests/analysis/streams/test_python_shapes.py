"""The ways to write each mistake in Python, and similar code that is correct."""

from textwrap import indent

import pytest

from app.analysis.streams import lint

ON_SIDE = "with torch.cuda.stream(self.side):\n    "
FORK = "self.side.wait_stream(torch.cuda.current_stream())\n"
JOIN = "\ntorch.cuda.current_stream().wait_stream(self.side)\n"


def methods(*bodies):
    defined = (f"def step{n}(self, x):\n{indent(body, '    ')}\n" for n, body in enumerate(bodies))
    return "class Worker:\n" + indent("".join(defined), "    ")


def rules_broken(code):
    return [hazard.rule for hazard in lint("src/op.py", code.encode())]


WRONG = {
    "no-wait-before-side-stream": [
        methods(f"{ON_SIDE}y = x.softmax(0)\nself.side.synchronize()\nreturn y"),
        methods(
            "y = x.sum()\nbefore = torch.cuda.current_stream()\ntorch.cuda.set_stream(self.side)\n"
            f"self.z = y + 1\ntorch.cuda.set_stream(before){JOIN}"
        ),
        methods(f"{ON_SIDE}dist.all_reduce(x){JOIN}"),
        methods(f"{ON_SIDE}self.cpu_copy.copy_(x, non_blocking=True){JOIN}"),
        methods(f"{ON_SIDE}self.buffer.copy_(x.grad, non_blocking=True){JOIN}"),
        methods(f"{ON_SIDE}self.saved = x.to('cpu', non_blocking=True){JOIN}"),
        methods(f"{ON_SIDE}for part in x:\n        dist.all_reduce(part.grad){JOIN}"),
        methods(f"{ON_SIDE}self.y = self.shared_experts(x){JOIN}").replace("step0", "forward"),
        methods(f"{FORK}y = torch.relu(x)\n{ON_SIDE}self.z = y.sum(){JOIN}"),
        methods(f"self.bucket.div_(8)\n{ON_SIDE}dist.all_reduce(self.bucket){JOIN}"),
        methods(f"y = x.float()\nwith get_accelerator().stream(self.side):\n    send(y){JOIN}"),
        methods(
            "s = torch.cuda.Stream()\nwith s:\n    warm_up(x)\ncurrent_stream().wait_stream(s)"
        ),
        methods(f"{FORK}{ON_SIDE}self.y = x.sum(){JOIN}", f"{ON_SIDE}self.z = x.sum(){JOIN}"),
        methods(f"g = scaled(x)\n{ON_SIDE}reduce_later(g)\ng.record_stream(self.side)"),
        methods("s = torch.cuda.Stream()\nwith s:\n    y = x.sum()\ns.synchronize()"),
        methods(
            "y = cp.dot(x, x)\ns = cp.cuda.Stream(non_blocking=True)\n"
            "with s:\n    z = y.sum()\ns.synchronize()"
        ),
    ],
    "no-wait-after-side-stream": [
        methods(f"{FORK}{ON_SIDE}y = self.model(x)\nreturn y + 1"),
        methods(f"{FORK}{ON_SIDE}y = torch.relu(x)\nreturn y"),
        methods(f"{FORK}{ON_SIDE}dist.all_reduce(x)\nx.div_(8)"),
        methods(f"{ON_SIDE}self.next = x.cuda(non_blocking=True)", "return self.model(self.next)"),
        methods(f"{FORK}{ON_SIDE}y = self.indexer(x)\nreturn torch.cat([x, y])"),
    ],
    "cross-stream-lifetime": [
        methods(f"{ON_SIDE}self.next = x.cuda(non_blocking=True)", f"{JOIN}return self.next"),
        methods(f"y = x.float()\n{FORK}{ON_SIDE}self.total.add_(y)\ndel y{JOIN}"),
    ],
    "wrong-record-stream": [
        methods(f"y = x.clone()\n{FORK}{ON_SIDE}send(y)\ny.record_stream(current_stream())"),
        methods(f"{ON_SIDE}y = x.to(device)\n    y.record_stream(self.side)"),
    ],
    "wrong-stream-wait": [
        methods(f"{ON_SIDE}torch.cuda.current_stream().wait_stream(self.side)"),
        methods(f"{ON_SIDE}self.upload()\nself.d2h_stream.synchronize()"),
    ],
    "host-read-before-sync": [
        methods("return x.to('cpu', non_blocking=True).numpy()"),
        methods("y = x.to(device=torch.device('cpu'), non_blocking=True)\nprint(y[0].item())"),
        methods("y = x.to('cpu', non_blocking=True).long()\nreturn y.tolist()"),
        methods("self.host.copy_(x, non_blocking=True)\nif self.host > 0:\n    stop()"),
        methods("self.seen.copy_(x, non_blocking=True)\nreturn self.seen.numpy()"),
        methods("ys = [t.to('cpu', non_blocking=True) for t in x]\nreturn torch.cat(ys)"),
        methods("ys = {k: t.to('cpu', non_blocking=True) for k, t in x}\ntorch.save(ys, path)"),
        methods("lengths = x.to('cpu', non_blocking=True)\nself.kernel.plan(lengths)"),
        methods("y = x.get(blocking=False)\nreturn np.sum(y)"),
        methods(
            "self.flags = torch.empty(8, pin_memory=True)",
            "self.flags.copy_(x, non_blocking=True)\nreturn self.flags.tolist()",
        ),
    ],
    "host-write-before-sync": [
        methods(
            "self.staging = torch.empty(8).pin_memory()",
            "self.staging[:4] = x\nself.gpu.copy_(self.staging[:4], non_blocking=True)",
        ),
    ],
    "default-stream": [
        methods("main = get_accelerator().default_stream()\nmain.wait_stream(self.side)"),
        methods("x.record_stream(torch.cuda.default_stream(x.device))"),
        methods("launch(x, torch.cuda.default_stream().cuda_stream)"),
        methods("current = cute.default_stream()\nlaunch(x, current)"),
        methods("launch(x, stream=torch.cuda.default_stream())"),
        methods("self.main = torch.cuda.default_stream()", "self.side.wait_stream(self.main)"),
    ],
    "cached-stream": [
        "STREAM = torch.cuda.current_stream()\ndef run(x):\n    launch(x, STREAM)\n",
        "@functools.cache\ndef handle():\n    return torch.cuda.current_stream().cuda_stream\n",
        "def handle():\n    global S\n    if S is None:\n        S = torch.cuda.current_stream()\n"
        "    return S\n",
    ],
    "stream-not-entered": [methods("get_accelerator().stream(self.side)")],
}

RIGHT = [
    methods(f"{FORK}{ON_SIDE}x[:, :1].zero_()\nx[:, 1:].zero_(){JOIN}"),
    methods("cuda.current_stream().wait_stream(x)\ncuda.default_stream().wait_stream(x)"),
    methods("x.grad = x.grad.to('cpu', non_blocking=True)"),
    methods(
        "self.keys = self.keys.to('cpu', non_blocking=True)",
        "self.keys = self.keys.to(self.device, non_blocking=True)",
        "return torch.cat([self.keys, x])",
    ),
    methods("y = x.to('cpu', non_blocking=True).numpy()\nreturn [y], self.side.record_event()"),
    methods("y = x.to('cpu', non_blocking=True)\nreturn y.to('cuda', non_blocking=True)"),
    methods("y = x.to('cpu', non_blocking=self.fast)\nif not self.fast:\n    print(y)"),
    methods(f"{FORK}{ON_SIDE}y = x.sum()\nfinish(self.side)\nreturn y.item()"),
    methods(f"{FORK}{ON_SIDE}y = x.sum()\nif self.overlap:\n    self.side.synchronize()\nprint(y)"),
    methods("y = x.sum()\nlaunch(y.data_ptr(), torch.cuda.current_stream().cuda_stream)"),
    methods("y = x.sum()\nwith torch.cuda.stream(self.main_stream):\n    return y + 1"),
    methods("h = torch.ones(8, pin_memory=True)\nreturn h.to('cuda', non_blocking=True)"),
    methods('"""Waits for torch.cuda.default_stream()."""\n# torch.cuda.stream(self.side)\npass'),
    methods(f"{FORK}{ON_SIDE}y = self.model(x){JOIN}return y + 1"),
    methods(f"{FORK}{ON_SIDE}y = x.sum()\n    done = self.side.record_event()\ndone.wait()\nf(y)"),
    methods(f"{FORK}with bridge(torch.cuda.stream(self.side)):\n    y = x.sum(){JOIN}"),
    methods(f"{ON_SIDE}self.y = to_device(x){JOIN}"),
    methods("y = x.to('cpu', non_blocking=True)\nself.event.record()\nlater(y, self.event)"),
    methods(FORK, f"{ON_SIDE}dist.all_reduce(x){JOIN}"),
    methods(
        f"{ON_SIDE}self.next = x.to(device, non_blocking=True)",
        f"{JOIN}self.next.record_stream(torch.cuda.current_stream())\nreturn self.model(self.next)",
    ),
    methods(f"{ON_SIDE}for part in x:\n        self.buffer.copy_(part, non_blocking=True){JOIN}"),
    methods("y = x.to('cuda', non_blocking=True)\nreturn y.sum().item()"),
    methods("y = x.to('cpu', non_blocking=True)\nself.event.synchronize()\nreturn y.numpy()"),
    methods("y = x.to('cpu', non_blocking=True)\nreturn y.shape, len(y)"),
    methods("self.total.copy_(x, non_blocking=True)\nreturn self.total.tolist()"),
    methods("with torch.cuda.stream(torch.cuda.default_stream()):\n    self.empty = make()"),
    methods("return torch.cuda.current_stream() == torch.cuda.default_stream()"),
    methods("with client.stream(url) as reply:\n    y = torch.relu(x)\nreturn y + 1"),
    methods("y = cp.dot(x, x)\nwith cp.cuda.Stream():\n    z = y.sum()\nreturn z + 1"),
    # A stream that is set for good may be the current one already.
    methods("y = x.sum()\ntorch.cuda.set_stream(self.side)\nreturn y + 1"),
    # So may one from a getter, if nothing in the file orders the two.
    methods(
        "with torch.cuda.stream(get_device_stream(0)):\n"
        "    y = x.to('cuda', non_blocking=True)\n    torch.cuda.synchronize()\nreturn y"
    ),
    # Each stage hands the next a finished tensor.
    methods(
        "with torch.cuda.stream(self.first):\n    y = prepare()\n"
        "self.first.synchronize()\nreturn y",
        f"{ON_SIDE}y = x.softmax(0)\nself.side.synchronize()\nreturn y",
    ),
    # The caller chose the stream, and may have ordered it.
    "def run(x, side):\n    with torch.cuda.stream(side):\n        x.mul_(2)\n"
    "    side.synchronize()",
    """class Decoder:
    def __init__(self):
        self.side = torch.cuda.Stream()

    def decode(self, out, copier):
        with torch.cuda.stream(copier):
            self.staged.copy_(self.blob, non_blocking=True)
        self.side.wait_stream(copier)
        with torch.cuda.stream(self.side):
            out.add_(self.staged)
        out.record_stream(self.side)
""",
    methods(
        "with torch.cuda.stream(as_torch_stream(x.stream)):\n"
        "    self.table = self.host.to('cuda', non_blocking=True)",
        "return select(self.table)",
    ),
    methods(
        "out = torch.empty(8, device='cuda')\nhandle = cuda.CUstream(int(x))\n"
        "cuda.cuMemcpyDtoDAsync(out.data_ptr(), self.ids.data_ptr(), 8, handle)\nreturn out"
    ),
    # The caller gets an event, and can hold its tensor until then.
    methods(
        f"{FORK}{ON_SIDE}self.host.copy_(x, non_blocking=True)\nreturn self.side.record_event()"
    ),
    # The wait follows a call that only rebinds the tensor.
    methods(f"{FORK}{ON_SIDE}y = x.sum()\nrebind(self.weight, y){JOIN}"),
    # A conversion may return the caller's own tensor.
    methods(f"{FORK}{ON_SIDE}y = x.contiguous()\n    y.record_stream(self.side){JOIN}"),
    methods(
        "x.zero_()\nstream = torch.cuda.current_stream()\n"
        "with ffi.StreamContext(device_of(0), stream.cuda_stream):\n    x.add_(1)"
    ),
    methods(
        "self.side.wait_stream(torch.cuda.default_stream())\n"
        "with torch.cuda.graph(self.graph, stream=self.side):\n    self.run()"
    ),
]


@pytest.mark.parametrize(
    ("rule", "code"), [(rule, code) for rule, shapes in WRONG.items() for code in shapes]
)
def test_mistake_is_found(rule, code):
    assert rules_broken(code).count(rule) == 1


@pytest.mark.parametrize("code", RIGHT)
def test_correct_code_gets_no_hit(code):
    assert rules_broken(code) == []
