"""The providers of models. A new one is a row of `PROVIDERS`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from patchwarden.agent.runtimes import find_node
from patchwarden.agent.script import load_script
from patchwarden.config.settings import AgentSettings
from patchwarden.errors import InvalidInput
from patchwarden.protocol import Client

SCRIPTED = "scripted"
SUGGESTED_MODEL = "anthropic:claude-sonnet-5-5"
"""What `init` writes and the docs show. The locked libraries must list, profile and price it."""
OUTPUT_TOKENS = 32_000
"""Thinking counts toward a reply's bound, and OpenAI advises 25,000 tokens or more for it."""


class Dialect(NamedTuple):
    """What a server's refusals have shown of the requests that it takes."""

    output_tokens: int = OUTPUT_TOKENS
    output_field: str = "max_tokens"
    """More compatible servers know this name than its successor, which some ignore in silence."""
    returns_reasoning: bool = True
    responses_api: bool = False


class ClientOptions(NamedTuple):
    """What every client is told, each in its own words. Retries are the controller's."""

    url: str | None
    seconds: float
    output: int
    context: int | None
    dialect: Dialect


@dataclass(frozen=True)
class Provider:
    """How to reach one vendor's models from each worker."""

    keys: tuple[str, ...]
    """The variables that may hold its key. The worker gets the key under the first."""
    options: Mapping[str, str]
    """What `agent.options` may set, each with its name in the TypeScript client."""
    python: Callable[[ClientOptions], Client]
    typescript: Callable[[ClientOptions], Client]
    prices: str | None = None
    """Its id in genai-prices."""
    extra: str | None = None
    """The extra of this package that installs its Python client."""
    context_tokens: int | None = None


def _client(module: str, name: str, **arguments: JsonValue) -> Client:
    given = {key: value for key, value in arguments.items() if value is not None}
    return Client(module=module, name=name, arguments=given)


def _openai_python(c: ClientOptions) -> Client:
    common: dict[str, JsonValue] = {
        "base_url": c.url,
        "timeout": c.seconds,
        "max_tokens": c.output,
        "max_retries": 0,
    }
    if c.dialect.responses_api:
        return _client(
            "langchain_openai", "ChatOpenAI", use_responses_api=True, store=False, **common
        )
    return _client(
        "patchwarden.worker.compatible",
        "ChatCompatible",
        output_field=c.dialect.output_field,
        returns_reasoning=c.dialect.returns_reasoning,
        **common,
    )


def _openai_typescript(c: ClientOptions) -> Client:
    common: dict[str, JsonValue] = {
        "configuration": {"baseURL": c.url} if c.url else None,
        "timeout": math.ceil(c.seconds * 1000),
        "maxTokens": c.output,
    }
    if c.dialect.responses_api:
        return _client("@langchain/openai", "ChatOpenAIResponses", zdrEnabled=True, **common)
    return _client(
        "./compatible.js",
        "ChatCompatible",
        outputField=c.dialect.output_field,
        returnsReasoning=c.dialect.returns_reasoning,
        **common,
    )


_SAMPLING = {"temperature": "temperature", "top_p": "topP"}

PROVIDERS: Mapping[str, Provider] = {
    "anthropic": Provider(
        keys=("ANTHROPIC_API_KEY",),
        prices="anthropic",
        options={**_SAMPLING, "thinking": "thinking", "output_config": "outputConfig"},
        python=lambda c: _client(
            "langchain_anthropic",
            "ChatAnthropic",
            base_url=c.url,
            timeout=c.seconds,
            max_tokens=c.output,
            max_retries=0,
        ),
        typescript=lambda c: _client(
            "@langchain/anthropic",
            "ChatAnthropic",
            anthropicApiUrl=c.url,
            clientOptions={"timeout": math.ceil(c.seconds * 1000)},
            maxTokens=c.output,
        ),
    ),
    "openai": Provider(
        keys=("OPENAI_API_KEY",),
        prices="openai",
        options={**_SAMPLING, "extra_body": "modelKwargs"},
        python=_openai_python,
        typescript=_openai_typescript,
    ),
    "google_genai": Provider(
        keys=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        prices="google",
        options={**_SAMPLING, "thinking_config": "thinkingConfig"},
        python=lambda c: _client(
            "langchain_google_genai",
            "ChatGoogleGenerativeAI",
            base_url=c.url,
            timeout=c.seconds,
            max_tokens=c.output,
            max_retries=1,  # This client counts the first request too.
        ),
        typescript=lambda c: _client(
            "./gemini.js", "ChatGemini", baseUrl=c.url, maxOutputTokens=c.output
        ),
    ),
    "ollama": Provider(
        keys=(),
        extra="ollama",
        # Left to itself, Ollama takes a small context and silently drops what does not fit.
        context_tokens=32768,
        options={**_SAMPLING, "reasoning": "think", "keep_alive": "keepAlive"},
        python=lambda c: _client(
            "langchain_ollama",
            "ChatOllama",
            base_url=c.url,
            client_kwargs={"timeout": c.seconds},
            num_predict=c.output,
            num_ctx=c.context,
            require_finish_signal=True,
        ),
        typescript=lambda c: _client(
            "@langchain/ollama", "ChatOllama", baseUrl=c.url, numPredict=c.output, numCtx=c.context
        ),
    ),
}


def parse_model(settings: AgentSettings) -> tuple[Provider | None, str]:
    """Return the provider and the model's name, or None and the path of a script."""
    known = ", ".join([*PROVIDERS, SCRIPTED])
    remedy = f"Give --model or agent.model as PROVIDER:NAME, where PROVIDER is one of {known}."
    if not settings.model:
        raise InvalidInput("No model is set.", remedy)
    prefix, _, name = settings.model.partition(":")
    if not name.strip():
        raise InvalidInput(f"The model {settings.model!r} is not PROVIDER:NAME.", remedy)
    if prefix != SCRIPTED and prefix not in PROVIDERS:
        raise InvalidInput(f"There is no provider named {prefix!r}.", remedy)
    return PROVIDERS.get(prefix), name


def check_model(settings: AgentSettings, environ: Mapping[str, str]) -> None:
    """Raise `InvalidInput` unless a worker could start. No request is made, and no SDK loaded."""
    provider, name = parse_model(settings)
    if provider is None:
        load_script(Path(name))
    else:
        _check_options(provider, settings)
        _check_installed(provider, name, settings)
    credentials(settings, environ)
    if settings.worker == "typescript":
        find_node(environ)


def credentials(settings: AgentSettings, environ: Mapping[str, str]) -> dict[str, str]:
    """Return the only secrets that a worker gets."""
    provider, _ = parse_model(settings)
    found = {}
    if provider and provider.keys:
        keyless = " If the server needs no key, set it to `none`." if settings.base_url else ""
        found[provider.keys[0]] = _key(provider.keys, environ, f"{settings.model}", keyless)
    if settings.langsmith:
        found["LANGSMITH_API_KEY"] = _key(("LANGSMITH_API_KEY",), environ, "agent.langsmith")
    return found


def context_tokens(settings: AgentSettings) -> int | None:
    """Return the size of the model's context; None leaves it to the SDK."""
    provider, _ = parse_model(settings)
    return settings.context_tokens or (provider.context_tokens if provider else None)


def first_dialect(settings: AgentSettings) -> Dialect:
    """Return how a conversation begins."""
    context, output = context_tokens(settings), settings.output_tokens or OUTPUT_TOKENS
    # OpenAI's newer models take tools on Responses alone, which its older ones speak too.
    # A compatible server speaks chat completions, whatever its model is called.
    return Dialect(
        output_tokens=min(output, context // 4) if context else output,
        responses_api=not settings.base_url,
    )


def client_of(
    provider: Provider, name: str, settings: AgentSettings, dialect: Dialect | None = None
) -> Client:
    """Say how the chosen worker is to construct the provider's client."""
    context, dialect = context_tokens(settings), dialect or first_dialect(settings)
    output = dialect.output_tokens
    url = settings.base_url.rstrip("/") if settings.base_url else None
    describe, options = provider.python, settings.options
    if settings.worker == "typescript":
        describe = provider.typescript
        options = {provider.options[option]: value for option, value in options.items()}
    client = describe(ClientOptions(url, settings.request_seconds, output, context, dialect))
    return client.model_copy(update={"arguments": {**options, **client.arguments, "model": name}})


def _key(names: tuple[str, ...], environ: Mapping[str, str], user: str, hint: str = "") -> str:
    for name in names:
        if key := environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InvalidInput(f"{name} holds a character that no key has.", "Copy it again.")
            return key
    raise InvalidInput(f"{user} needs a key.", f"Set {' or '.join(names)}.{hint}")


def _check_options(provider: Provider, settings: AgentSettings) -> None:
    if unknown := sorted(settings.options.keys() - provider.options.keys()):
        raise InvalidInput(
            f"{settings.model} has no option {unknown[0]!r}.",
            f"agent.options may set {', '.join(provider.options)}.",
        )


def _check_installed(provider: Provider, name: str, settings: AgentSettings) -> None:
    module = client_of(provider, name, settings).module
    if settings.worker == "python" and find_spec(module) is None:
        package = f"'.[{provider.extra}]'" if provider.extra else "."
        raise InvalidInput(
            f"{settings.model} needs {module}, which is not installed.",
            f"Run `pip install {package}` in your clone of Patchwarden. In a workflow, name the "
            "model in the input `model`.",
        )
