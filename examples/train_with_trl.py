"""Train a small model for a few steps on each of the two exports, to show that TRL loads them.

    critique export output --format sft --out sft.jsonl
    critique export output --format dpo --out dpo.jsonl
    pip install torch trl
    python examples/train_with_trl.py sft.jsonl dpo.jsonl

The two are separate models: sft teaches a critic, and dpo the model whose answers were judged.
"""

import argparse
import tempfile

import torch
from datasets import load_dataset
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sft", help="a file from `critique export --format sft`")
    parser.add_argument("dpo", help="a file from `critique export --format dpo`")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=4)
    options = parser.parse_args()

    trainings = [(options.sft, SFTTrainer, SFTConfig, 1e-4), (options.dpo, DPOTrainer, DPOConfig, 5e-6)]
    for file, trainer_class, config_class, learning_rate in trainings:
        with tempfile.TemporaryDirectory() as folder:
            config = config_class(
                output_dir=folder,
                max_steps=options.steps,
                learning_rate=learning_rate,
                per_device_train_batch_size=1,
                # TRL cuts a record at 1,024 tokens. After a long schema, that would be all of the completion.
                max_length=None,
                use_cpu=not torch.cuda.is_available(),
                bf16=False,
                logging_steps=1,
                save_strategy="no",
                report_to="none",
            )
            records = load_dataset("json", data_files=file, split="train")
            trainer = trainer_class(model=options.model, args=config, train_dataset=records)
            trainer.train()
        losses = [f"{entry['loss']:.3f}" for entry in trainer.state.log_history if "loss" in entry]
        print(f"{file}: {len(records)} records, loss by step {', '.join(losses)}")


if __name__ == "__main__":
    main()
