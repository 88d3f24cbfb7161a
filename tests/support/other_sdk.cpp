// A library from another version of the SDK.
extern "C" [[gnu::visibility("default")]] const int filterbench_library = 999;
