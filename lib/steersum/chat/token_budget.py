"""Dividing a server's context window between the article and the output, without knowing its tokenizer."""

CHARACTERS_PER_TOKEN = 4
SHRINK_FACTOR = 0.8
MIN_ARTICLE_CHARACTERS = 200
MIN_OUTPUT_TOKENS = 16
PROTECTED_OUTPUT_TOKENS = 512  # An output limit up to this size is not lowered to lengthen the article.
REASONING_TOKEN_STEPS = (8192, 32768)  # added to the output limit of a model that reasons


class TokenBudget:
    """The `article` and `max_output_tokens` of one request. A method that returns False changes neither."""

    def __init__(self, text: str, max_input_tokens: int | None, answer_tokens: int) -> None:
        self.article = text
        if max_input_tokens:
            self.article = truncate_text(text, CHARACTERS_PER_TOKEN * max_input_tokens)
        self.max_output_tokens = answer_tokens
        self._answer_tokens = answer_tokens
        self._reasoning_tokens = 0

    @property
    def _requested_output_tokens(self) -> int:
        return self._answer_tokens + self._reasoning_tokens

    @property
    def _output_floor(self) -> int:
        """The default output limit is twice the expected length, so half of it is still enough."""
        return max(self._requested_output_tokens // 2, PROTECTED_OUTPUT_TOKENS)

    def add_reasoning_tokens(self) -> bool:
        """Raise the output limit by the next step, unless the server has already rejected a smaller step."""
        steps = [step for step in REASONING_TOKEN_STEPS if step > self._reasoning_tokens]
        was_lowered = self.max_output_tokens < self._requested_output_tokens
        if not steps or (self._reasoning_tokens and was_lowered):
            return False
        self._reasoning_tokens = steps[0]
        self.max_output_tokens = self._requested_output_tokens
        return True

    def shrink_output(self) -> bool:
        if self.max_output_tokens <= MIN_OUTPUT_TOKENS:
            return False
        self.max_output_tokens = int(SHRINK_FACTOR * self.max_output_tokens)
        return True

    def shrink_request(self) -> bool:
        """After an overflow, lower the output limit to its floor, and then whichever part is larger."""
        is_article_larger = len(self.article) > CHARACTERS_PER_TOKEN * self.max_output_tokens
        if is_article_larger and self.max_output_tokens > self._output_floor:
            self.max_output_tokens = self._output_floor
            return True
        if is_article_larger and len(self.article) >= MIN_ARTICLE_CHARACTERS:
            self.article = truncate_text(self.article, int(SHRINK_FACTOR * len(self.article)))
            return True
        return self.shrink_output()

    def fit_window(self, window: int, prompt_tokens: int) -> bool:
        """Shorten the article if a prompt of `prompt_tokens` leaves too little of `window` for the output."""
        reserved_tokens = min(self.max_output_tokens, self._output_floor, window // 2)
        if prompt_tokens <= window - reserved_tokens // 2 or len(self.article) <= 1.5 * window:
            return False
        estimated_characters = CHARACTERS_PER_TOKEN * (window - reserved_tokens)
        self.article = truncate_text(
            self.article, min(estimated_characters, int(SHRINK_FACTOR * len(self.article)))
        )
        return True


def truncate_text(text: str, max_characters: int) -> str:
    """Return at most `max_characters` of `text`, ending at a word boundary if one is near."""
    if len(text) <= max_characters:
        return text
    last_space = text.rfind(" ", 0, max_characters + 1)
    return text[: max(last_space, max_characters - 40)]
