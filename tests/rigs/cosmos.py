"""Stands in for both of Cosmos's scripts, by its file name: their flags, defaults, chunks and folders, and no model.

Light n adds 20 (n + 1) levels. Each call is noted in the checkout's `calls`, and `fault` there spoils one of them.
"""

import argparse
import sys
from pathlib import Path

from PIL import Image

PASSES = ["basecolor", "normal", "depth", "roughness", "metallic"]
stage = Path(__file__).stem.split("_")[1]


def truth(word):
    return {"True": True, "False": False}[word]


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.resize((args.width, args.height), Image.Resampling.NEAREST).save(path, quality=85)


def inverse():
    for clip in sorted({path.parent for path in args.dataset_path.rglob("*.png")}):
        frames, length = sorted(clip.iterdir()), args.num_video_frames
        for chunk, start in enumerate(range(0, len(frames) if args.chunk_mode == "all" else 1, length)):
            for index in range(length):
                image = Image.open(frames[min(start + index, len(frames) - 1)])
                for name in args.inference_passes:
                    folder = args.video_save_folder / "gbuffer_frames" / clip.relative_to(args.dataset_path)
                    save(image, folder / f"{chunk:04d}.{index:04d}.{name}.jpg")


def forward():
    for path in args.dataset_path.rglob("*.basecolor.jpg"):
        name = str(path.relative_to(args.dataset_path)).replace(".basecolor", "")
        for light in args.envlight_ind:
            lit = Image.open(path).point([min(level + 20 * (light + 1), 255) for level in range(256)] * 3)
            save(lit, args.video_save_folder / f"relit_frames_{light:04d}" / name)


parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--dataset_path", type=Path)
parser.add_argument("--video_save_folder", type=Path)
parser.add_argument("--num_video_frames", type=int, default=57, choices=range(1, 122, 8))
parser.add_argument("--height", type=int, default=704)
parser.add_argument("--width", type=int, default=1280)
parser.add_argument("--save_image", type=truth, default=stage == "inverse")
parser.add_argument("--offload_diffusion_transformer", action="store_true")
parser.add_argument("--offload_tokenizer", action="store_true")
if stage == "inverse":
    parser.add_argument("--inference_passes", nargs="+", default=PASSES)
    parser.add_argument("--save_video", type=truth, default=True)
    parser.add_argument("--chunk_mode", choices=["first", "all"], default="first")
    parser.add_argument("--group_mode", choices=["folder"])
else:
    parser.add_argument("--use_custom_envmap", type=truth, default=True)
    parser.add_argument("--envlight_ind", type=int, nargs="+", default=range(4), choices=range(4))
args = parser.parse_args()

episodes = " ".join(str(int(path.name)) for path in sorted(args.dataset_path.iterdir()))
with Path("calls").open("a") as calls:
    print(call := f"{stage} {episodes}", file=calls)
fault = Path("fault").read_text() if Path("fault").exists() else ""
if args.save_image and fault != f"skip {call}":
    {"inverse": inverse, "forward": forward}[stage]()
if fault == f"crash {call}":
    sys.exit("CUDA out of memory")
