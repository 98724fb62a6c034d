"""cuBLAS through PyTorch, and what PyTorch is told of the device."""

import torch

device = torch.cuda.get_device_properties(0)
print("capability", 10 * device.major + device.minor)
print("limit", device.shared_memory_per_block_optin)
values = torch.arange(1024 * 1024).reshape(1024, 1024) % 3
for kind in (torch.float32, torch.float16):
    product = values.to(kind).cuda() @ torch.eye(1024, dtype=kind).cuda()
    print("right", int(torch.equal(product.cpu(), values.to(kind))))
