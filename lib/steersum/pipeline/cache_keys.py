"""The store key of a job. Existing stores depend on the exact values and order that are hashed here."""

from steersum.documents.document import Document
from steersum.methods import Method
from steersum.prompts import Intent, build_instruction
from steersum.settings import Settings
from steersum.utils.hashing import compute_hash


def hash_method(method_name: str, method: Method, settings: Settings) -> str:
    negative_instruction = build_instruction(Intent())
    return compute_hash(method_name, method.version, settings.get_cache_key(), negative_instruction)


def hash_document(doc: Document, method: Method) -> str:
    """Hash the id only if the method can read it, so that a renamed document is otherwise a cache hit."""
    content_hash = compute_hash(doc.text, doc.title, doc.references)
    return compute_hash(content_hash, doc.id) if method.uses_document_id else content_hash


def compute_cache_key(method_hash: str, document_hash: str, intent: Intent) -> str:
    return compute_hash(method_hash, document_hash, intent.get_requested_fields(), build_instruction(intent))
