"""Names from PyTorch, CuPy, NumPy and the CUDA bindings, grouped by what they do."""

import re


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Streams and events.
CURRENT_STREAM = re.compile(r"\w*current_\w*stream\w*|_cuda_getCurrent\w*Stream|get_raw_stream")
NEW_STREAM = re.compile(r"Stream|(?:cuda|cu|hip)StreamCreate\w*")
NEW_EVENT = re.compile(r"Event|(?:cuda|cu|hip)EventCreate\w*")
ENTERS_STREAM = re.compile(r"(?:\w*_)?stream(?:_context|_ctx|_switch)?|StreamContext")
DEVICE_MODULE = re.compile(r"(?i)cuda|[xnh]pu|musa|mlu|accelerator|device|platform|torch")
STREAM_HANDLES = _names("cuda_stream npu_stream sycl_queue")
STREAM_TYPES = _names("CUstream cudaStream_t hipStream_t")
EXTERNAL_STREAMS = _names("ExternalStream from_external get_stream_from_external")
HANDLE_TYPES = STREAM_TYPES | _names("int c_void_p c_uint64 c_int64 CUdeviceptr buffer_type")
BEGINS_CAPTURE = re.compile(r"\w*[sS]treamBeginCapture\w*|begin_capture|capture_begin")
ENDS_CAPTURE = re.compile(r"\w*[sS]treamEndCapture|end_capture|capture_end")

# Calls of the runtime and the driver, through cuda-python, PyCUDA, CuPy and Numba.
KERNELS = _names("RawKernel ElementwiseKernel ReductionKernel get_function")
RAW_COPY = re.compile(r"(?i)(?:cuda|cu|hip)?memcpy_?(?:[hd]to[hd])?_?async")
RAW_FILL = re.compile(r"(?i)(?:cuda|cu|hip)?memset\w*async")
RAW_COLLECTIVE = re.compile(r"nccl(?:AllReduce|AllGather|ReduceScatter|Broadcast|Reduce)")
RAW_UPLOADS = _names("set copy_from_host_async copy_from_async copy_to_device")
RAW_DOWNLOADS = _names("copy_to_host copy_to_host_async")
RUNS_ENGINE = re.compile(r"execute_async\w*|enqueue\w*")
FREES_HOST = _names("cudaFreeHost cuMemFreeHost hipHostFree freeHost cudaHostUnregister")
LEGACY_CALL = re.compile(
    r"(?:cuda|hip)Mem(?:cpy(?:2D|Peer)?|set(?:2D)?)|cuMem(?:cpy(?:[HD]to[HD])?|setD\d+)"
    r"|memcpy(?:_[hd]to[hd])?|memset(?:_d\d+)?"
)

# Tensors and arrays.
LIBRARY = re.compile(r"(?:torch|torch_npu|F|nn|cp|cupy|dist)(?:\.\w+)*")
NOT_MATH = re.compile(
    r"\b(?:cuda|npu|xpu|accelerator|profiler|autograd|compiler|backends|utils|jit|library|_\w+)\."
    r"|\.(?:[A-Z]|is_|[gs]et_|new_group|\w+_grad$|device$|[fi]info$|autocast|manual_seed|compile)"
)
# These broadcast a module's weights when they are made.
REPLICATORS = _names("DistributedDataParallel FullyShardedDataParallel")
METADATA = _names("shape dtype device ndim is_cuda requires_grad nbytes itemsize layout is_cpu")
METADATA_METHODS = _names(
    "size numel dim stride element_size is_contiguous storage_offset nelement is_pinned"
    " is_floating_point get_device"
)
VIEW_ATTRIBUTES = _names("data T mT real ctypes")
VIEWS = _names(
    "view view_as reshape reshape_as flatten unflatten squeeze unsqueeze transpose permute t narrow"
    " expand expand_as detach as_strided select movedim ravel chunk unbind requires_grad_"
    " untyped_storage storage squeeze_ unsqueeze_ split tensor_split numpy"
)
LIBRARY_VIEWS = VIEWS | _names("from_numpy as_tensor asarray from_dlpack frombuffer Parameter")
CONVERSIONS = _names("contiguous float half bfloat16 double long int short byte bool type_as")
MATH_METHODS = CONVERSIONS | _names(
    "sum mean clone matmul mm bmm mul div sub relu softmax sigmoid norm pow cumsum abs sqrt exp"
    " argmax argmin argsort max min any all topk dot backward clamp masked_fill index_select gather"
    " repeat repeat_interleave astype square log_softmax amax isnan isinf nonzero"
    " flip tanh rsqrt clamp_min clamp_max"
)
# Objects other than tensors have these methods too.
COMMON_METHODS = _names("to cuda size clone select gather backward copy add sort")
MOVES = _names("to cpu cuda npu xpu")
FETCHES = _names("item tolist tobytes tofile")
FACTORY = re.compile(
    r"(?:new_)?(?:empty|zeros|ones|full|randn?|randint|arange|tensor|eye)(?:_like|_strided|_pinned)?"
)
PINNED_MAKERS = _names(
    "pin_memory alloc_pinned_memory pagelocked_empty pagelocked_zeros pinned_array cudaMallocHost"
    " cudaHostAlloc cuMemAllocHost cuMemHostAlloc empty_pinned zeros_pinned empty_like_pinned"
)
# These write their first argument.
COLLECTIVE = re.compile(
    r"_?(?:all_?(?:reduce|gather|to_all)|reduce|broadcast|i?recv|_foreach_\w+_$)"
)
TENSOR_TYPE = re.compile(r"(?:Optional\[)?(?:\w+\.)*(?:\w*Tensor|Parameter)\b")
PLAIN_TYPE = re.compile(r"(?:Optional\[)?(?:int|float|bool|str|torch\.(?:dtype|device|Size))\b")

# Python's own functions, and libraries that work on the host.
HOST_LIBRARY = re.compile(r"(?:np|numpy|pickle|json|math)(?:\.\w+)*")
HOST_READERS = _names("print int float bool sum min max bytes range save_file")
HOST_WRITERS = _names("readinto recv_into memmove copyto")
READS_NOTHING = _names(
    "len isinstance id type hasattr callable super repr issubclass slice"
    " elapsed_time range_push range_pop record_function nullcontext any all str"
)
LOGS = _names("debug info warning error")
COLLECTIONS = _names("list tuple set dict reversed sorted iter deque memoryview")
ADDS = _names("append appendleft extend add put put_nowait insert update setdefault")
TAKES = _names("pop popleft get get_nowait")

# What the name of a function from another file says that it may do. These only ever hide a hit.
MAY_WAIT = re.compile(r"(?i)(?<!a)sync|wait|barrier|fence|(?<![a-z])(?:join|fork|result)(?![a-z])")
MAY_TRANSFER = re.compile(
    r"(?i)to_(?:device|gpu|cuda)|h2d|htod|load|fetch|batch\b|move|copy|memcpy|non_blocking|next\("
    r"|\bdevice\b|transfer|swap|recv|read"
)
# The size of these results depends on the data, so the host waits for it.
SIZED_BY_DATA = re.compile(r"nonzero|masked_select|unique(?:_consecutive)?|(?:moe_)?permute")
HOST_CALLBACK = re.compile(r"(?i)host_?func|AddCallback|add_callback")
MAY_RECORD = re.compile(r"\w*record_?\w*(?:stream|tensor)\w*")
KEEPS = re.compile(r"_*[A-Z]|partial$|set(?:_|attr)|save_for|register_|bind_")
ONLY_ASKS = re.compile(r"_*(?:get|is|has|current)_")
