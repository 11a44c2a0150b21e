// Commands, their flags, and a program's `main`. CLI11 is slow to compile, and stays behind this
// header. Internal.
#pragma once

#include "tools/Console.h"
#include "tools/Options.h"

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace waiops::tools {

/// A flag or a positional argument that has been added. Each method adds a rule to it.
class Flag {
public:
  explicit Flag(CLI::Option *option) : option(option) {}

  Flag &required();
  /// Leaves it out of the help.
  Flag &hidden();
  /// For a list: each use of the flag takes one value.
  Flag &oneEach();
  /// For a list: one value in all.
  Flag &single();
  Flag &commaSeparated();
  Flag &oneOf(const std::vector<std::string> &words);
  Flag &wholeNumber(int64_t least, int64_t most);
  /// Such as 1000000, 64K or 2G.
  Flag &byteCount();
  Flag &excludes(std::initializer_list<Flag> others);
  Flag &needs(Flag other);

private:
  CLI::Option *option;
};

/// Where a command declares its flags, which fill in `options`.
class Flags {
public:
  Flags(CLI::App &app, Options &options, bool compiler)
      : options(options), compiler(compiler), app(app) {}

  /// T is a string, a list of them, an integer or an optional double. A name with no '-' is
  /// positional.
  template <class T> Flag value(const char *name, T &target, const char *type, const char *help);
  Flag toggle(const char *name, bool &target, const char *help);
  /// Is called before the command's arguments are read, to set defaults of its own.
  void whenChosen(const std::function<void()> &action);

  struct Action {
    const char *name, *help;
    Translation translation;
  };
  /// Exactly one of them must be given.
  void actions(std::initializer_list<Action> choices);

  Options &options;
  const bool compiler; ///< The program has one.

private:
  CLI::App &app;
};

struct Command {
  const char *name, *help;
  void (*addFlags)(Flags &);
  std::function<Result<Exit>(const Options &)> execute;
};

struct Program {
  /// Its name and description; and its flags and work, if it has no commands.
  Command itself;
  std::vector<Command> commands;
  bool compiler = true;

  /// Prints the help, the version or a usage error, or else executes the command.
  int run(int argc, char **argv) const;
};

} // namespace waiops::tools
