title: A small toolbox
seed: replace this with a secret of your own
order: [word_counts, softmax, kmeans]
