about: Genres of songs, labelled by a crowd
credit: F. Rodrigues, F. Pereira and B. Ribeiro, 2013, and their crowd workers; songs from GTZAN
shape: {train: 700, test: 300, features: 124, classes: 10}
reader: music
recorded: true
files:
  - url: https://raw.githubusercontent.com/shahanaibrahimosu/end-to-end-crowdsourcing/7653680c475ba8faa5d4a7b104b42a2a5204cef9/data/Music/music_genre_gold.csv
    path: crowds/music/music_genre_gold.csv
    md5: eb26b4320e269a2f0c81ad276c038052
  - url: https://raw.githubusercontent.com/shahanaibrahimosu/end-to-end-crowdsourcing/7653680c475ba8faa5d4a7b104b42a2a5204cef9/data/Music/music_genre_test.csv
    path: crowds/music/music_genre_test.csv
    md5: 6b17e4a9a90f48b7815a4c193b0c4b03
  - url: https://raw.githubusercontent.com/shahanaibrahimosu/end-to-end-crowdsourcing/7653680c475ba8faa5d4a7b104b42a2a5204cef9/data/Music/music_genre_mturk.csv
    path: crowds/music/music_genre_mturk.csv
    md5: 7138ae3579b89202641db3b63e1c7be6
