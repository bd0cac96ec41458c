"""Drug names, codes and laboratory results, in the words that the models use."""
