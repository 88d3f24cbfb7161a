// With WORD, a library that knows a word. Without, one that asks that library for it.
extern "C" const char* linked_word();

#ifdef WORD
const char* linked_word() { return WORD; }
#else
extern "C" const char* word_from_afar() { return linked_word(); }
#endif
