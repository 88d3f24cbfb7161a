// A library that loads but offers no plugins.
extern "C" int unrelated_function() { return 0; }
