// Makes fork() wait until no kernel is running. Otherwise a child could inherit the plan cache's
// lock, or a static's initialisation guard, from a thread that does not exist there.
#pragma once

namespace jaxdsp {

class DelayFork {
 public:
  DelayFork();
  ~DelayFork();
  DelayFork(const DelayFork&) = delete;
  DelayFork& operator=(const DelayFork&) = delete;
};

}  // namespace jaxdsp
