# Ekman's six emotions and neutral, multi-label. For all 28: --data.tasks.goemotions.target emotions
data:
  tasks:
    goemotions: {target: ekman}
