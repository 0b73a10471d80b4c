#include "soil.h"
