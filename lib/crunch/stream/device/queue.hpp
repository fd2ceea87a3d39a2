#pragma once

#include "crunch/team/queue.hpp"
