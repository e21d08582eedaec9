"""The few-shot prompts for rewriting one passage as one sentence. The examples are model-written."""

from typing import NamedTuple


class RewriteRequest(NamedTuple):
    """Everything that determines one rewrite. Equal requests are generated once, for all intents.

    The field values are hashed in this order into the sampling seed.
    """

    passage: str
    keywords: tuple[str, ...] = ()
    sample_index: int = 0  # among the rewrites of this passage
    plain_language: bool = False
    use_examples: bool = True
    allow_first_person: bool = False
    prefix: str = ""  # the forced start of the sentence
    list_keywords: bool = False  # whether the prompt names the keywords
    guidance: float = 1.0
    syllable_penalty: float = 0.0  # per syllable of a long word
    copy_penalty: float = 0.0  # for continuing a bigram of the passage
    keyword_bias: float = 0.0  # for the next token of a keyword that is not yet written
    period_bias_start: int = 0  # the token count from which a period is favoured; 0 is never


class FewShotPrompt(NamedTuple):
    instruction: str
    examples: list[tuple[str, str]]  # (passage, rewrite)


PLAIN_PROMPT = FewShotPrompt(
    "Retell each passage in one clear sentence for a reader with no training in science."
    " Use short, everyday words. Keep the meaning, and add no facts.",
    [
        (
            "Stomatal aperture is dynamically regulated in response to environmental humidity, thereby"
            " minimizing transpirational water loss in terrestrial plants.",
            "Plants that live on land adjust the pores in their leaves to the humidity of the air, so"
            " that they lose less water.",
        ),
        (
            "The molecular mechanisms underlying the localization of Trp4 to the ciliary membrane remain"
            " incompletely characterized.",
            "It is still not clear how a protein called Trp4 finds its way to the membrane of the cilia.",
        ),
        (
            "The researchers demonstrate that pharmacological inhibition of the kinase substantially"
            " attenuates tumor proliferation in mice, without detectable toxicity.",
            "The researchers show that blocking the kinase with a drug slows the growth of tumors in"
            " mice, and does not seem to harm them.",
        ),
        (
            "Hippocampal neurons exhibit coordinated reactivation during sleep, a phenomenon hypothesized"
            " to facilitate memory consolidation.",
            "During sleep, groups of neurons in the hippocampus become active again, and this is thought"
            " to help the brain store memories.",
        ),
        (
            "These observations suggest that the utilization of alternative carbon sources constitutes an"
            " important determinant of bacterial persistence within the host.",
            "The findings suggest that being able to use other sources of carbon helps bacteria to"
            " survive in their host.",
        ),
    ],
)
EXPERT_PROMPT = FewShotPrompt(
    "Retell each passage in one clear sentence for the summary of a technical document."
    " Keep the meaning and the key terms, and add no facts.",
    [
        (
            "It has long been appreciated that stomatal aperture is regulated in response to humidity,"
            " thereby minimizing the loss of water in terrestrial plants.",
            "Terrestrial plants minimize water loss by regulating their stomatal aperture in response to"
            " humidity.",
        ),
        (
            "In this paper we consider a sample of 48 nearby galaxies, for which we derive the dust mass"
            " by means of a fit to the infrared spectrum.",
            "We derive the dust masses of 48 nearby galaxies by fitting their infrared spectra.",
        ),
        (
            "In some embodiments, the valve body 12 is provided with a spring 14 that is configured to"
            " urge the seal against the seat when the pressure falls.",
            "The valve body can have a spring that urges the seal against the seat when the pressure falls.",
        ),
        (
            "The researchers found that the rate of infection was significantly lower in the treated"
            " group than in controls, although there was no difference in the length of stay.",
            "The researchers found significantly fewer infections in the treated group than in controls,"
            " but no difference in length of stay.",
        ),
    ],
)


def build_chat_turns(request: RewriteRequest, negative: bool = False) -> list[str]:
    """Return alternating user and assistant turns, of which only the last depends on the passage.

    The `negative` prompt omits the passage, so classifier-free guidance favours tokens that depend on it.
    """
    prompt = PLAIN_PROMPT if request.plain_language else EXPERT_PROMPT
    turns = []
    if request.use_examples:
        for passage, rewrite in prompt.examples:
            turns += [f"Passage: {passage}", rewrite]
    if negative:
        turns.append("Passage:")
    elif request.list_keywords:
        turns.append(f"Passage: {request.passage}\nUse these words: {', '.join(request.keywords)}.")
    else:
        turns.append(f"Passage: {request.passage}")
    turns[0] = f"{prompt.instruction}\n\n{turns[0]}"
    return turns
