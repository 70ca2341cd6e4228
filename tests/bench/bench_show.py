"""What `gb.show` costs a PyTorch job that shows a 1080p picture at each step.

Each step ends by reading its loss, except where the host is running ahead of the GPU.
The page's visitor is another process, which decodes each picture and then asks for the next.
"""

import io
import json
import multiprocessing
import statistics
import time

import psutil
from PIL import Image
from websockets.sync.client import connect

import gpubaton as gb

STEPS, ROUNDS = 150, 4


def visit(url, is_looking, pictures):
    """When it is not looking, it stops asking, as a hidden tab does."""
    origin = url[: url.index("/", len("http://"))]
    with connect(url.replace("http", "ws") + "socket", origin=origin, proxy=None) as socket:
        for packed in socket:
            line, _, data = packed.partition(b"\n")
            if (message := json.loads(line))["type"] == "picture":
                assert Image.open(io.BytesIO(data)).convert("L").getextrema()[1] > 100
                pictures.value += data[1:4] != b"PNG"
                is_looking.wait()
                socket.send(json.dumps({"view": message["view"], "event": {"type": "ready"}}))


def new_step(torch):
    """Trains a network to paint, and gives its picture as (3, 1080, 1920) float32, and the loss."""
    torch.set_default_device("cuda")
    torch.backends.cuda.matmul.allow_tf32 = True
    width = 2048
    hidden = [one for _ in range(6) for one in (torch.nn.Linear(width, width), torch.nn.ReLU())]
    network = torch.nn.Sequential(*hidden, torch.nn.Linear(width, 3 * 240))
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    inputs = torch.randn(1080 * 8, width)
    target = (torch.arange(1080 * 8)[:, None] / 900 + torch.arange(720) / 50).sin() / 2 + 0.5

    def step():
        optimiser.zero_grad()
        output = network(inputs).sigmoid()
        (loss := torch.nn.functional.mse_loss(output, target)).backward()
        optimiser.step()
        return output.view(3, 1080, 1920), loss

    return step


def main():
    import torch

    step, spawn = new_step(torch), multiprocessing.get_context("spawn")
    url = gb.show(step()[0], "on the page", open="page").url
    (viewer,) = psutil.Process().children()
    is_looking, pictures = spawn.Event(), spawn.Value("q", lock=False)
    visitor = spawn.Process(target=visit, args=(url, is_looking, pictures), daemon=True)
    visitor.start()
    while pictures.value < 1:
        time.sleep(0.1)

    ways = {
        "the step alone": lambda picture: None,
        "show, open=False": lambda picture: gb.show(picture, "published", open=False),
        "show, a page that nobody looks at": lambda picture: gb.show(picture, "on the page"),
        "show, watched": lambda picture: gb.show(picture, "on the page"),
        "show, watched, with clim": lambda picture: gb.show(picture, "on the page", clim=(0, 1)),
        "the step alone, running ahead": lambda picture: None,
        "show, watched, running ahead": lambda picture: gb.show(picture, "on the page"),
        ".cpu()": lambda picture: picture.detach().cpu(),
        "uint8 and .cpu()": lambda picture: (picture.detach() * 255).byte().cpu(),
    }
    times, rates = ({name: [] for name in ways} for _ in range(2))
    for _ in range(ROUNDS):
        for name, way in ways.items():
            is_looking.set() if "watched" in name else is_looking.clear()
            for steps in STEPS // 5, STEPS:  # the first ones warm up
                start, seen = time.perf_counter(), pictures.value
                for _ in range(steps):
                    picture, loss = step()
                    way(picture)
                    assert "ahead" in name or loss.item() < 1
                torch.cuda.synchronize()
                seconds = time.perf_counter() - start
            times[name].append(1e6 * seconds / STEPS)
            rates[name].append((pictures.value - seen) / seconds)
    for name in ways:
        alone = statistics.median(times["the step alone" + ", running ahead" * ("ahead" in name)])
        us, rate = statistics.median(times[name]), statistics.median(rates[name])
        print(f"  {name:34} {us:6.0f} us {us / alone - 1:+7.1%} {rate:5.1f} pictures a second")

    def mebibytes():
        torch.cuda.synchronize()
        free, total = torch.cuda.mem_get_info()
        used = psutil.Process().memory_info().rss, viewer.memory_info().rss, total - free
        return [round(one / 2**20) for one in used]

    print("MiB of the job, of the viewer and on the GPU, while it is watched")
    is_looking.set()
    picture = step()[0].detach()
    for calls in range(0, 100_001, 25_000):
        start = time.perf_counter()
        for _ in range(25_000 if calls else 5_000):
            gb.show(picture, "on the page")
        each = 1e6 * (time.perf_counter() - start) / (25_000 if calls else 5_000)
        print(f"  after {calls:7,} calls: {mebibytes()}, {each:.0f} us a call")
    visitor.kill()


if __name__ == "__main__":
    main()
