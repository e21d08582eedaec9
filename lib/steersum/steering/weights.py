"""The weights of planning, logit biases and reranking. They were tuned on validation splits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SteeringWeights:
    """Every weight is positive; a `penalty` or `cost` is subtracted, and a `bonus` is added."""

    # Planning: the score of a source sentence on its own.
    log_rank_cost: float = 1.3  # per log of its rank under the extractive ranker
    section_depth_cost: float = 0.5  # per log of its distance from either end of its section
    methods_section_cost: float = 3.0
    lay_technical_section_cost: float = 1.5  # a methods or results sentence in a lay summary
    defect_cost: float = 8.0  # a fragment, or a cross-reference to a figure, formula or section
    notation_cost: float = 4.0  # mathematical symbols, "et al", "respectively"
    long_passage_cost: float = 0.1  # per word over the preferred length
    short_passage_cost: float = 0.5  # per word under it
    plain_short_passage_cost: float = 0.2  # the same, in addition, for plain language
    identifier_cost: float = 0.6  # per identifier such as "Trp4", for plain language
    syllables_per_word_cost: float = 4.5  # for plain language

    # Planning: the marginal gain of a sentence, given those already selected.
    redundancy_cost: float = 2.0  # per cosine similarity to the nearest selected sentence
    missing_antecedent_cost: float = 3.0
    adjacency_bonus: float = 0.4  # the previous source sentence is selected
    own_work_bonus: float = 1.5  # it reports the authors' work, and too few selected sentences do
    first_sentence_bonus: float = 2.0
    keyword_bonus: float = 0.5  # per uncovered keyword of a short list
    urgent_keyword_bonus: float = 50.0  # the same, when no more slots than keywords remain
    long_list_keyword_bonus: float = 2.0  # per square root of the uncovered keywords of a long list

    # Logit biases. They are part of `RewriteRequest`, so they also seed sampling.
    plain_syllable_penalty: float = 0.6  # per syllable of a long word
    above_grade_syllable_penalty: float = 1.2
    below_grade_syllable_bonus: float = 1.0
    plain_copy_penalty: float = 1.3  # for continuing a bigram of the passage
    expert_copy_penalty: float = 0.8
    keyword_bias: float = 1.0
    missing_keyword_bias: float = 3.0  # for a keyword that the previous round left out
    period_bias: float = 3.0

    # Reranking: the score of one candidate sentence.
    faithfulness_bonus: float = 6.0  # per estimated probability that it is faithful
    log_priority_penalty: float = 0.7
    unsupported_word_penalty: float = 0.1  # per content word that the document lacks
    negation_mismatch_penalty: float = 1.0
    dropped_hedge_penalty: float = 0.7
    dangling_anaphora_penalty: float = 1.5
    repeated_bigram_penalty: float = 0.4

    # Reranking: the constraints on the whole summary, on the scale of one candidate's score.
    missing_keyword_penalty: float = 0.6
    keyword_list_penalty: float = 150.0  # shared among the keywords, for those missing beyond the tolerance
    min_excess_keyword_penalty: float = 8.0  # the least share of one keyword
    required_keyword_penalty: float = 1000.0
    token_nll_penalty: float = 6.0  # per sentence and mean negative log-likelihood of a token
    repeated_4gram_penalty: float = 0.3
    excess_4gram_penalty: float = 8.0  # per repeated 4-gram beyond the tolerance
    repeated_opening_penalty: float = 0.2  # per sentence after the second with the same first two words
    missing_first_person_penalty: float = 10.0
    length_error_penalty: float = 400.0  # per relative error in words beyond the tolerance
    grade_error_penalty: float = 0.8  # per sentence and grade beyond the tolerance
    novelty_deficit_penalty: float = 9.0  # per sentence and missing ratio of novel bigrams


WEIGHTS = SteeringWeights()
