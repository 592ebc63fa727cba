/* ${NAME} and ${file:PATH} in configuration values. "$${" stands for a plain "${". */
#pragma once

#include "common/config/node.h"

/* Fills them in the scalar's text. An unset variable is a problem, and a file's content counts as a secret. */
void variables_fill(struct loader *loader, struct node *scalar);
