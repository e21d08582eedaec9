"""Settings that several methods share. A method with further settings subclasses one of these."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, field_validator

from steersum.models.device import get_device_info
from steersum.models.hub import resolve_revision
from steersum.models.spec import ModelSpec
from steersum.prompts import TEMPLATE_VARIABLES, Intent, build_prompt
from steersum.prompts.template import DEFAULT_TEMPLATE_NAME, PromptTemplate, load_template
from steersum.utils.validation import FrozenModel, format_unknown_name_error

CPU_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
GPU_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

# A subclass changes a default, and keeps the bounds and the help, with `temperature: Temperature = 0.6`.
Temperature = Annotated[float, Field(ge=0, description="sampling temperature; 0 is greedy")]
TopP = Annotated[float, Field(gt=0, le=1, description="cumulative probability of nucleus sampling")]


def _parse_template(value: Any) -> PromptTemplate | None:
    """Read the template once, so that the store key and every worker see the same source."""
    if value is None or value == DEFAULT_TEMPLATE_NAME:
        return None
    if not isinstance(value, PromptTemplate | str | os.PathLike):
        raise ValueError("expected the path of a Jinja file, or a template string")
    template = value if isinstance(value, PromptTemplate) else load_template(value)
    for name in sorted(template.variables.difference(TEMPLATE_VARIABLES)):
        raise ValueError(format_unknown_name_error("template variable", name, TEMPLATE_VARIABLES))
    return template


TemplateSetting = Annotated[
    PromptTemplate | None,
    PlainValidator(_parse_template),
    PlainSerializer(lambda template: template and template.source),
]


class Settings(FrozenModel):
    seed: int = Field(17, ge=0, description="random seed")

    def resolve_defaults(self) -> Self:
        """Return a copy with the machine-dependent defaults filled in. Loads no model."""
        return self

    def get_cache_key(self) -> dict[str, Any]:
        """Return every resolved setting that can change a summary. It is part of the store key."""
        return self.model_dump(mode="json")


class PromptSettings(Settings):
    """Settings of a method that sends `build_prompt` to a chat model."""

    prompt_template: TemplateSetting = Field(None, description="Jinja file or string for the prompt")

    @field_validator("prompt_template")
    @classmethod
    def _require_text(cls, template: PromptTemplate | None) -> PromptTemplate | None:
        if template and "text" not in template.variables:
            raise ValueError("expected an existing file, or a template that contains {{ text }}")
        return template

    def validate_templates(self, intent: Intent) -> None:
        """Raise ValueError if a template cannot be rendered for `intent`."""
        build_prompt("Text.", intent, self.prompt_template, "Title")

    def get_cache_key(self) -> dict[str, Any]:
        """Include a template's source, and omit an unset template."""
        entries = super().get_cache_key().items()
        return {name: value for name, value in entries if value or not name.endswith("prompt_template")}


class GenerationSettings(Settings):
    """Token limits of any model, local or remote."""

    max_new_tokens: int | None = Field(None, ge=1, description="maximum number of generated tokens")
    max_input_tokens: int | None = Field(None, ge=16, description="maximum number of prompt tokens")


class SamplingSettings(GenerationSettings):
    """Sampling parameters of a chat model, local or remote. None selects the server's default."""

    temperature: Temperature | None = Field(None, description="sampling temperature; 0 is greedy")
    top_p: TopP | None = Field(None, description="cumulative probability of nucleus sampling")


class ModelSettings(GenerationSettings):
    """Settings of a local model."""

    model: str = Field(description="a hub id or a directory")
    revision: str | None = Field(None, description="a commit, tag or branch of the hub model")
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field(
        "auto", description="data type of the weights"
    )
    quantization: Literal["4bit", "8bit"] | None = Field(
        None, description="weight quantisation: steersum's int8 kernels for 8bit on a CPU, else bitsandbytes"
    )
    device: str = Field(
        "auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$", description="cpu, cuda, cuda:N or mps"
    )

    @field_validator("model", mode="before")
    @classmethod
    def _convert_path(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("quantization", mode="before")
    @classmethod
    def _normalize_quantization(cls, value: Any) -> Any:
        """Accept 8, "8-bit" and "8 Bit" for "8bit"."""
        if value is None:
            return None
        bit_count = str(value).lower().removesuffix("bit").rstrip("- ")
        return f"{bit_count}bit"

    def resolve_defaults(self) -> Self:
        dtype = get_device_info(self.device).dtype if self.dtype == "auto" else self.dtype
        revision = resolve_revision(self.model, self.revision)
        device = self.device
        if self.quantization == "8bit" and device == "auto":  # The device selects the kernels.
            device = get_device_info(device).type
        return self.model_copy(update={"revision": revision, "dtype": dtype, "device": device})

    def get_cache_key(self) -> dict[str, Any]:
        cache_key = super().get_cache_key()
        device = cache_key.pop("device")
        if self.quantization == "8bit" and device == "cpu":
            cache_key["kernels"] = "int8 cpu"
        return cache_key

    def get_model_spec(self) -> ModelSpec:
        """Return the settings that decide which weights are loaded, and how."""
        return ModelSpec(self.model, self.revision, self.dtype, self.quantization, self.device)


class ChatSettings(ModelSettings, SamplingSettings):
    """Settings of a local chat model."""

    model: str = Field("auto", description="a hub id or a directory")
    temperature: Temperature = 0.8
    top_p: TopP = 0.95
    top_k: int = Field(50, ge=0, description="sample among the k most probable tokens; 0 is all")

    def resolve_defaults(self) -> Self:
        if self.model != "auto":
            return super().resolve_defaults()
        is_cpu = get_device_info(self.device).type == "cpu"
        return self.model_copy(update={"model": CPU_MODEL if is_cpu else GPU_MODEL}).resolve_defaults()
